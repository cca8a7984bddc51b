#include "eval/pgn_output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static bool is_noted(const Path *note, const char *path) {
    char absolute[PATH_MAX];
    Buffer noted = {0};
    const bool same = realpath(path, absolute) &&
                      file_read_all(note->text, PATH_MAX, &noted, NULL) == OK &&
                      strcmp(buffer_text(&noted), absolute) == 0;
    buffer_free(&noted);
    return same;
}

/* A summary after the games would spoil them for the next program of a pipeline. */
static Status take_standard_output(PgnOutput *output, Error *err) {
    const int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    *output = (PgnOutput){"standard output", fd < 0 ? NULL : fdopen(fd, "w"), .is_stdout = true,
                          .started = true};
    return output->stream && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0
               ? OK
               : error_errno(err, "cannot write standard output");
}

Status pgn_output_open(PgnOutput *output, const char *path, const char *out_dir, bool force,
                       Error *err) {
    if (strcmp(path, "-") == 0) return take_standard_output(output, err);
    Path note;
    if (out_dir) TRY(path_format(&note, err, "%s/pgn-path", out_dir));
    TRY(file_refuse_overwrite(path, force || (out_dir && is_noted(&note, path)), err));
    *output = (PgnOutput){path, .created = !path_exists(path)};
    char absolute[PATH_MAX];
    if (!(output->stream = fopen(path, "ae"))) return error_errno(err, "cannot write %s", path);
    if (!out_dir || !realpath(path, absolute)) return OK;
    return file_write_atomic(note.text, absolute, strlen(absolute), err);
}

Status pgn_output_add(PgnOutput *output, const char *game, Error *err) {
    if (!output->stream) return OK;
    const int fd = fileno(output->stream);
    const off_t end = output->is_stdout ? -1 : lseek(fd, 0, SEEK_END); /* -1 for a pipe too. */
    if (end > 0 && !output->started && ftruncate(fd, 0) != 0)
        return error_errno(err, "cannot empty %s", output->path);
    const off_t whole_games_end = output->started ? end : 0;
    output->started = true;
    if (dprintf(fd, "%s", game) >= 0) return OK;
    const Status status = error_errno(err, "cannot write %s", output->path);
    if (end >= 0 && ftruncate(fd, whole_games_end) != 0)
        error_prefix(err, status, "a game may be cut short");
    return status;
}

void pgn_output_close(PgnOutput *output) {
    if (!output->stream) return;
    fclose(output->stream);
    if (output->created && !output->started) unlink(output->path);
}
