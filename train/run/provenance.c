#include "train/run/provenance.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/version.h"

enum { RUN_FORMAT_VERSION = 1 };
#define MAX_JSON_BYTES (64 * MIB)

/* These records are a courtesy, so what cannot be read is left out and the run goes on. */
static json_t *read_json_or_null(const char *path) {
    json_t *value;
    return json_read_file(path, MAX_JSON_BYTES, &value, NULL) == OK ? value : NULL;
}

static json_t *command_line(void) {
    json_t *words = json_array();
    Buffer text = {0};
    if (file_read_all("/proc/self/cmdline", MIB, &text, NULL) == OK)
        for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
            json_array_append_new(words, json_text(text.data + at));
    buffer_free(&text);
    return words;
}

static json_t *describe_sources(const DataMix *sources) {
    json_t *list = json_array();
    for (int i = 0; i < sources->count; i++) {
        const Dataset *dataset = sources->datasets[i];
        Path manifest;
        const bool named =
            path_format(&manifest, NULL, "%s/manifest.json", dataset_path(dataset)) == OK;
        json_array_append_new(
            list,
            json_pack("{s:o, s:f, s:I, s:o, s:o?}", "path", json_text(dataset_path(dataset)),
                      "share", sources->shares[i], "positions", (json_int_t)sources->usable[i],
                      "fingerprint", json_sprintf("%016" PRIx64, dataset_fingerprint(dataset)),
                      "manifest", named ? read_json_or_null(manifest.text) : NULL));
    }
    return list;
}

static json_t *describe_hardware(const Job *job) {
    char host[256] = "", cpu[128];
    gethostname(host, sizeof host - 1);
    cpu_model_name(cpu, sizeof cpu);
    const Backend *backend = job->setup.backend;
    return json_pack("{s:o, s:o, s:I, s:s, s:o, s:i, s:i}", "host", json_text(host), "cpu",
                     json_text(cpu), "memory_bytes", (json_int_t)memory_limit_bytes(), "backend",
                     backend->name, "device", json_text(backend->description), "threads",
                     backend->threads, "ranks", job->cluster->place.ranks);
}

static json_t *describe_start(const Job *job) {
    char when[32];
    const time_t now = time(NULL);
    struct tm utc;
    strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    return json_pack("{s:s, s:I, s:s, s:o, s:o}", "time", when, "step", (json_int_t)job->state.step,
                     "version", PLYKILN_VERSION, "command", command_line(), "hardware",
                     describe_hardware(job));
}

static json_t *earlier_starts(const char *path) {
    json_t *earlier = read_json_or_null(path);
    json_t *starts = json_object_get(earlier, "starts");
    starts = json_is_array(starts) ? json_incref(starts) : json_array();
    json_decref(earlier);
    return starts;
}

Status provenance_check_version(const RunFolder *folder, Error *err) {
    Path path;
    TRY(run_folder_path(folder, RUN_PROVENANCE, &path, err));
    json_t *root = read_json_or_null(path.text);
    const json_int_t version = json_integer_value(json_object_get(root, "format_version"));
    json_decref(root);
    if (version <= RUN_FORMAT_VERSION) return OK;
    return error_set(err, ERR_UNSUPPORTED,
                     "%s: run format %lld is newer than this program's %d; upgrade plykiln",
                     path.text, version, RUN_FORMAT_VERSION);
}

Status provenance_write(const Job *job, Error *err) {
    Path path;
    const char *config = config_text(job->setup.config);
    TRY(run_folder_path(&job->folder, RUN_CONFIG, &path, err));
    TRY(file_write_atomic(path.text, config, strlen(config), err));

    TRY(run_folder_path(&job->folder, RUN_PROVENANCE, &path, err));
    json_t *starts = earlier_starts(path.text);
    json_array_append_new(starts, describe_start(job));
    /* The seed is text because JSON readers round integers past 2^53. */
    json_t *root =
        json_pack("{s:i, s:s, s:o, s:o, s:o, s:o}", "format_version", RUN_FORMAT_VERSION, "version",
                  PLYKILN_VERSION, "seed", json_sprintf("%" PRIu64, job->setup.recipe.seed), "data",
                  describe_sources(&job->data.train), "validation_data",
                  describe_sources(&job->data.apart), "starts", starts);
    return json_write_file(path.text, root, err);
}
