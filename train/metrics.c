#include "train/metrics.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static Status open_lines(Metrics *m, const RunFolder *folder, int64_t kept_bytes, Error *err) {
    TRY(run_folder_path(folder, RUN_METRICS, &m->lines_path, err));
    m->lines = fopen(m->lines_path.text, "ae");
    struct stat info;
    if (!m->lines || fstat(fileno(m->lines), &info) != 0 ||
        (info.st_size > kept_bytes && ftruncate(fileno(m->lines), kept_bytes) != 0))
        return error_errno(err, "%s: cannot write", m->lines_path.text);
    return OK;
}

Status metrics_open(Metrics *m, const RunFolder *folder, int64_t step, int64_t kept_bytes,
                    Error *err) {
    (void)step;
    return open_lines(m, folder, kept_bytes, err);
}

void metrics_close(Metrics *m) {
    if (m->lines) fclose(m->lines);
    m->lines = NULL;
}

Status metrics_write(Metrics *m, int64_t step, const char *kind, json_t *fields, Error *err) {
    json_t *line = json_pack("{s:I, s:s}", "step", (json_int_t)step, "kind", kind);
    Status status = json_object_update(line, fields) == 0 ? OK : error_no_memory(err);
    if (status == OK)
        status = error_prefix(err, json_print_line(m->lines, json_incref(line), err), "%s",
                              m->lines_path.text);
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
