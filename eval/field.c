#include "eval/field.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "model/nnue.h"

#define CHECKPOINTS "/checkpoints"

Status field_open_entrant(const char *text, const Limit *limit, Entrant **out, Error *err) {
    TRY(entrant_open(text, limit, out, err));
    const Net *net = (*out)->net;
    if (net && net_nnue_warning(net)) log_warning("%s: %s", (*out)->source, net_nnue_warning(net));
    return OK;
}

static Status add_player(Field *field, const char *text, const Limit *limit, Error *err) {
    if (field->count == RATINGS_MAX_PLAYERS)
        return error_set(err, ERR_USAGE, "a tournament has at most %d players",
                         RATINGS_MAX_PLAYERS);
    TRY(field_open_entrant(text, limit, &field->entrants[field->count], err));
    field->count++;
    return OK;
}

/* A run's checkpoints in the order of their steps: first.h5, the numbered ones, last.h5. */
typedef struct {
    Path dir;
    const char *options;
    struct dirent **numbered;
    int numbered_count;
} RunFiles;

static int is_numbered_checkpoint(const struct dirent *entry) {
    return fnmatch("step-*.h5", entry->d_name, 0) == 0;
}

static Status add_checkpoint(Field *field, const RunFiles *run, int index, const Limit *limit,
                             Error *err) {
    Path path, text;
    if (index > 0 && index <= run->numbered_count)
        TRY(path_format(&path, err, "%s" CHECKPOINTS "/%s", run->dir.text,
                        run->numbered[index - 1]->d_name));
    else
        TRY(path_format(&path, err, "%s/%s", run->dir.text, index == 0 ? "first.h5" : "last.h5"));
    if (!path_exists(path.text)) return OK;
    TRY(path_format(&text, err, "%s%s", path.text, run->options));
    return add_player(field, text.text, limit, err);
}

static double step_of(const RunFiles *run, int index) {
    return strtod(run->numbered[index - 1]->d_name + strlen("step-"), NULL);
}

/* The file for place `place` of `places`, which are evenly spaced in steps. A run keeps many
 * checkpoints near its end, so spacing them in files would not do. */
static int choose_file(const RunFiles *run, int place, int places) {
    const int last = run->numbered_count + 1;
    if (places > last || place == 0) return place;
    if (place == places - 1) return last;
    const double target = step_of(run, last - 1) * place / (places - 1);
    int best = 1;
    for (int index = 2; index < last; index++)
        if (fabs(step_of(run, index) - target) < fabs(step_of(run, best) - target)) best = index;
    return best;
}

static Status add_checkpoints(Field *field, const RunFiles *run, const Limit *limit, int per_run,
                              Error *err) {
    const int start = field->count, places = MIN(per_run, run->numbered_count + 2);
    for (int place = 0; place < places; place++) {
        TRY(add_checkpoint(field, run, choose_file(run, place, places), limit, err));
        Entrant **end = field->entrants + field->count;
        if (field->count >= start + 2 && end[-1]->step == end[-2]->step)
            entrant_close(field->entrants[--field->count]);
    }
    for (int i = start; i < field->count; i++) {
        Entrant *entrant = field->entrants[i];
        snprintf(entrant->name, sizeof entrant->name, "%.80s@%" PRId64 "%.80s",
                 path_basename(run->dir.text), entrant->step, run->options);
    }
    return field->count > start ? OK
                                : error_set(err, ERR_IO, "%s: holds no checkpoint", run->dir.text);
}

Status field_add(Field *field, const char *text, const Limit *limit, int per_run, Error *err) {
    size_t length = entrant_source_length(text);
    RunFiles run = {.options = text + length};
    while (length > 1 && text[length - 1] == '/') length--;
    TRY(path_format(&run.dir, err, "%.*s", (int)length, text));
    if (!path_is_dir(run.dir.text)) return add_player(field, text, limit, err);

    Path folder;
    TRY(path_format(&folder, err, "%s" CHECKPOINTS, run.dir.text));
    const int found = scandir(folder.text, &run.numbered, is_numbered_checkpoint, versionsort);
    run.numbered_count = MAX(found, 0);
    const Status status = add_checkpoints(field, &run, limit, per_run, err);
    for (int i = 0; i < run.numbered_count; i++) free(run.numbered[i]);
    free(run.numbered);
    return status;
}

void field_free(Field *field) {
    while (field->count > 0) entrant_close(field->entrants[--field->count]);
}

size_t field_run_length(const char *path) {
    const char *slash = strrchr(path, '/');
    const size_t length = slash ? (size_t)(slash - path) : 0, suffix = strlen(CHECKPOINTS);
    return length >= suffix && strncmp(slash - suffix, CHECKPOINTS, suffix) == 0 ? length - suffix
                                                                                 : length;
}
