#include "pgn2bin/formats/input_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "shard/block.h"

static bool is_stdin(const char *path) { return strcmp(path, "-") == 0; }

static bool is_shard(const char *path) {
    char start[SHARD_MAGIC_BYTES] = "";
    FILE *file = fopen(path, "rbe");
    const bool is_read = file && fread(start, sizeof start, 1, file) == 1;
    if (file) fclose(file);
    return is_read && memcmp(start, SHARD_MAGIC, sizeof start) == 0;
}

static Status check_path(const char *path, struct stat *file, bool *is_dataset, Error *err) {
    if (is_stdin(path) && isatty(STDIN_FILENO))
        return error_set(err, ERR_USAGE, "no games to read: name a file, or pipe them in");
    if (is_stdin(path) ? fstat(STDIN_FILENO, file) != 0
                       : access(path, R_OK) != 0 || stat(path, file) != 0)
        return error_errno(err, "%s: cannot open", path);
    Path manifest;
    TRY(path_format(&manifest, err, "%s/" MANIFEST_NAME, path));
    if (S_ISDIR(file->st_mode) && !path_exists(manifest.text))
        return error_set(err, ERR_IO, "%s: is a folder, and no data set; name the files in it",
                         path);
    *is_dataset =
        S_ISDIR(file->st_mode) || (!is_stdin(path) && S_ISREG(file->st_mode) && is_shard(path));
    return OK;
}

Status input_files_check(InputFiles *files, bool only_datasets, Error *err) {
    bool has_pipe = false;
    if (!(files->datasets = calloc((size_t)files->count, sizeof *files->datasets)))
        return error_no_memory(err);
    for (int i = 0; i < files->count; i++) {
        struct stat file = {0};
        bool is_dataset = only_datasets;
        if (!only_datasets) TRY(check_path(files->paths[i], &file, &is_dataset, err));
        if (is_dataset) TRY(dataset_open(files->paths[i], &files->datasets[i], err));
        files->dataset_count += is_dataset;
        has_pipe |= !is_dataset && !S_ISREG(file.st_mode);
        files->total_bytes +=
            is_dataset ? dataset_bytes(files->datasets[i]) : (uint64_t)file.st_size;
    }
    if (has_pipe) files->total_bytes = 0;
    return OK;
}

static void close_format(InputFiles *files) {
    if (files->format && files->format->close)
        files->format->close(&files->open);
    else
        free(files->open.state);
    buffer_free(&files->open.carry);
    files->format = NULL;
    files->open.state = NULL;
    files->open.offset = 0;
}

void input_files_close(InputFiles *files) {
    close_format(files);
    input_close(files->open.input);
    for (int i = 0; files->datasets && i < files->count; i++) dataset_close(files->datasets[i]);
    free(files->datasets);
}

static Status open_file(InputFiles *files, Error *err) {
    const int index = files->next++;
    bool found; /* If not, the input is empty. */
    files->open = (OpenInput){.options = files->options, .dataset = files->datasets[index]};
    if (files->open.dataset) return OK;
    TRY(input_open(files->paths[index], &files->open.input, err));
    input_set_threads(files->open.input, files->threads);
    return input_next_member(files->open.input, &found, err);
}

static Status open_format(InputFiles *files, Error *err) {
    const InputFormat *format = files->open.dataset           ? &format_shards
                                : files->options->format >= 0 ? formats[files->options->format]
                                                              : NULL;
    if (!format) TRY(format_recognise(files->open.input, &format, err));
    files->format = format;
    return format->open ? format->open(&files->open, err) : OK;
}

static uint64_t bytes_done(const OpenInput *in) {
    if (in->input) return input_bytes_done(in->input);
    return dataset_bytes(in->dataset) / MAX(dataset_block_count(in->dataset), 1) * in->offset;
}

/* Moves on to the archive's next member, or else closes the file. */
static Status end_member(InputFiles *files, InputBatch *batch, bool *has_more, Error *err) {
    Input *input = files->open.input;
    close_format(files);
    *has_more = false;
    if (input) TRY(input_next_member(input, has_more, err));
    batch->cut_short = input && input_cut_short(input);
    batch->is_only_input = files->count == 1 && !files->is_later_member && !*has_more;
    files->is_later_member = *has_more;
    if (*has_more) return OK;
    files->earlier_bytes = batch->bytes_done;
    input_close(input);
    files->open = (OpenInput){0};
    return OK;
}

/* An archive often has other tables and notes beside its games, and they cost only a warning. */
static Status refuse_member(InputFiles *files, InputBatch *batch, Error *err) {
    const bool is_later_member = files->is_later_member;
    bool has_more;
    batch->refusal = *err;
    batch->ends_input = true;
    TRY(end_member(files, batch, &has_more, err));
    if (has_more || is_later_member) return OK;
    *err = batch->refusal;
    return ERR_FORMAT;
}

Status input_files_take(InputFiles *files, InputBatch *batch, bool *found, Error *err) {
    OpenInput *in = &files->open;
    const bool is_open = in->input || in->dataset;
    *found = is_open || files->next < files->count;
    if (!*found) return OK;
    if (!is_open) TRY(open_file(files, err));
    snprintf(batch->input_name, sizeof batch->input_name, "%s",
             in->input ? input_name(in->input) : dataset_path(in->dataset));
    batch->starts_input = !files->format;
    batch->ends_input = false;
    batch->refusal.message[0] = '\0';
    batch->lines_before = 0;
    buffer_truncate(&batch->data, 0);
    const Status status = files->format ? OK : open_format(files, err);
    batch->bytes_done = files->earlier_bytes + bytes_done(in);
    batch->format = files->format;
    if (status != OK || !batch->format)
        return status == ERR_FORMAT ? refuse_member(files, batch, err) : status;
    TRY(batch->format->take(in, batch, err));
    TRY(buffer_status(&batch->data, err));
    TRY(buffer_status(&in->carry, err));
    bool has_more;
    return batch->ends_input ? end_member(files, batch, &has_more, err) : OK;
}
