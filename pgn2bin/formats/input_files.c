#include "pgn2bin/formats/input_files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdin(const char *path) { return strcmp(path, "-") == 0; }

Status sources_check(const InputFiles *sources, uint64_t *total_bytes, Error *err) {
    bool has_pipe = false;
    *total_bytes = 0;
    for (int i = 0; i < sources->count; i++) {
        const char *path = sources->paths[i];
        struct stat file;
        if (is_stdin(path) && isatty(STDIN_FILENO))
            return error_set(err, ERR_USAGE, "no games to read: name a file, or pipe them in");
        if (is_stdin(path) ? fstat(STDIN_FILENO, &file) != 0
                           : access(path, R_OK) != 0 || stat(path, &file) != 0)
            return error_errno(err, "%s: cannot open", path);
        if (S_ISDIR(file.st_mode))
            return error_set(err, ERR_IO, "%s: is a folder; name the files in it", path);
        has_pipe |= !S_ISREG(file.st_mode);
        *total_bytes += (uint64_t)file.st_size;
    }
    if (has_pipe) *total_bytes = 0;
    return OK;
}

static void close_text(InputFiles *sources) {
    pgn_chunker_close(sources->chunker);
    table_close(sources->table);
    sources->chunker = NULL;
    sources->table = NULL;
}

void sources_close(InputFiles *sources) {
    close_text(sources);
    input_close(sources->input);
    sources->input = NULL;
}

static Status open_file(InputFiles *sources, Error *err) {
    bool found; /* If not, the text is empty. */
    TRY(input_open(sources->paths[sources->next++], &sources->input, err));
    input_set_threads(sources->input, sources->threads);
    return input_next_member(sources->input, &found, err);
}

static Status open_text(InputFiles *sources, Error *err) {
    Content content;
    TRY(sniff_content(sources->input, &content, err));
    if (content != CONTENT_PGN) return table_open(sources->input, content, &sources->table, err);
    return pgn_chunker_open(sources->input, PGN_CHUNK_BYTES, &sources->chunker, err);
}

/* Moves on to the zip's next member, or else closes the file. */
static Status end_text(InputFiles *sources, TextBatch *batch, bool *has_more, Error *err) {
    close_text(sources);
    TRY(input_next_member(sources->input, has_more, err));
    batch->cut_short = input_cut_short(sources->input);
    batch->is_only_input = sources->count == 1 && !sources->is_later_member && !*has_more;
    sources->is_later_member = *has_more;
    if (*has_more) return OK;
    sources->earlier_bytes = batch->bytes_done;
    sources_close(sources);
    return OK;
}

/* An archive often has other tables and notes beside its games, and they cost only a warning. */
static Status refuse_text(InputFiles *sources, TextBatch *batch, Error *err) {
    const bool is_later_member = sources->is_later_member;
    bool has_more;
    batch->refusal = *err;
    batch->is_table = batch->ends_input = true;
    buffer_truncate(&batch->rows, 0);
    TRY(end_text(sources, batch, &has_more, err));
    if (has_more || is_later_member) return OK;
    *err = batch->refusal;
    return ERR_FORMAT;
}

Status sources_take(InputFiles *sources, TextBatch *batch, bool *found, Error *err) {
    *found = sources->input || sources->next < sources->count;
    if (!*found) return OK;
    if (!sources->input) TRY(open_file(sources, err));
    snprintf(batch->input_name, sizeof batch->input_name, "%s", input_name(sources->input));
    batch->starts_input = !sources->chunker && !sources->table;
    batch->refusal.message[0] = '\0';
    batch->lines_before = 0;
    const Status status = batch->starts_input ? open_text(sources, err) : OK;
    batch->bytes_done = sources->earlier_bytes + input_bytes_done(sources->input);
    if (status != OK) return status == ERR_FORMAT ? refuse_text(sources, batch, err) : status;
    batch->is_table = sources->table != NULL;
    if (batch->is_table)
        TRY(table_read(sources->table, &batch->rows, err));
    else
        TRY(pgn_next_chunk(sources->chunker, &batch->chunk, &batch->lines_before, err));
    batch->ends_input = (batch->is_table ? batch->rows.size : batch->chunk.size) == 0;
    bool has_more;
    return batch->ends_input ? end_text(sources, batch, &has_more, err) : OK;
}
