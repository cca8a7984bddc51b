#include "train/run/metrics.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "train/run/tensorboard.h"

static double wall_time_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Frees the records. */
static Status write_events(Metrics *m, Buffer *records, Error *err) {
    Status status = buffer_status(records, err);
    if (status == OK &&
        (fwrite(buffer_text(records), 1, records->size, m->events) != records->size ||
         fflush(m->events) != 0))
        status = error_errno(err, "%s: cannot write", m->events_path.text);
    buffer_free(records);
    return status;
}

static Status open_lines(Metrics *m, const RunFolder *folder, int64_t kept_bytes, Error *err) {
    TRY(run_folder_path(folder, RUN_METRICS, &m->lines_path, err));
    m->lines = fopen(m->lines_path.text, "ae");
    struct stat info;
    if (!m->lines || fstat(fileno(m->lines), &info) != 0 ||
        (info.st_size > kept_bytes && ftruncate(fileno(m->lines), kept_bytes) != 0))
        return error_errno(err, "%s: cannot write", m->lines_path.text);
    return OK;
}

/* Each start has a file of its own; TensorBoard reads them in the order of their names. */
static Status open_events(Metrics *m, const RunFolder *folder, int64_t first_step, Error *err) {
    const double now_s = wall_time_s();
    char name[64];
    snprintf(name, sizeof name, RUN_EVENTS_PREFIX "%.6f.plykiln", now_s);
    TRY(run_folder_path(folder, name, &m->events_path, err));
    m->events = fopen(m->events_path.text, "wxe");
    if (!m->events) return error_errno(err, "%s: cannot write", m->events_path.text);
    Buffer records = {0};
    tensorboard_begin(&records, now_s, first_step);
    return write_events(m, &records, err);
}

Status metrics_open(Metrics *m, const RunFolder *folder, int64_t step, int64_t kept_bytes,
                    Error *err) {
    TRY(open_lines(m, folder, kept_bytes, err));
    return open_events(m, folder, step == 0 && kept_bytes == 0 ? 0 : step + 1, err);
}

void metrics_close(Metrics *m) {
    if (m->lines) fclose(m->lines);
    if (m->events) fclose(m->events);
    m->lines = m->events = NULL;
}

static Status write_scalars(Metrics *m, int64_t step, const char *kind, json_t *fields,
                            Error *err) {
    const double now_s = wall_time_s();
    Buffer records = {0};
    const char *key;
    json_t *value;
    json_object_foreach(fields, key, value) {
        char tag[256];
        snprintf(tag, sizeof tag, "%s/%s", kind, key);
        if (json_is_number(value))
            tensorboard_scalar(&records, now_s, step, tag, (float)json_number_value(value));
    }
    return write_events(m, &records, err);
}

Status metrics_write(Metrics *m, int64_t step, const char *kind, json_t *fields, Error *err) {
    json_t *line = json_pack("{s:I, s:s}", "step", (json_int_t)step, "kind", kind);
    Status status = json_object_update(line, fields) == 0 ? OK : error_no_memory(err);
    if (status == OK)
        status = error_prefix(err, json_print_line(m->lines, json_incref(line), err), "%s",
                              m->lines_path.text);
    if (status == OK) status = write_scalars(m, step, kind, fields, err);
    json_decref(line);
    json_decref(fields);
    return status;
}

Status metrics_sync(Metrics *m, int64_t *bytes, Error *err) {
    struct stat info;
    if (fsync(fileno(m->lines)) != 0 || fstat(fileno(m->lines), &info) != 0)
        return error_errno(err, "%s: cannot write", m->lines_path.text);
    *bytes = info.st_size;
    return OK;
}
