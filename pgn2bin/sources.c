#include "pgn2bin/sources.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdin(const char *path) { return strcmp(path, "-") == 0; }

Status sources_check(const Sources *sources, uint64_t *total_bytes, Error *err) {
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

void sources_close(Sources *sources) {
    pgn_chunker_close(sources->chunker);
    table_close(sources->table);
    input_close(sources->input);
    sources->chunker = NULL;
    sources->table = NULL;
    sources->input = NULL;
}

static Status open_next(Sources *sources, Error *err) {
    Content content;
    TRY(input_open(sources->paths[sources->next++], &sources->input, err));
    input_set_threads(sources->input, sources->threads);
    TRY(sniff_content(sources->input, &content, err));
    if (content != CONTENT_PGN) return table_open(sources->input, content, &sources->table, err);
    return pgn_chunker_open(sources->input, PGN_CHUNK_BYTES, &sources->chunker, err);
}

Status sources_take(Sources *sources, TextBatch *batch, bool *found, Error *err) {
    *found = sources->input || sources->next < sources->count;
    if (!*found) return OK;
    batch->starts_input = !sources->input;
    if (batch->starts_input) TRY(open_next(sources, err));
    const char *path = sources->paths[sources->next - 1];
    batch->input_name = is_stdin(path) ? "standard input" : path;
    batch->is_table = sources->table != NULL;
    batch->lines_before = 0;
    if (batch->is_table)
        TRY(table_read(sources->table, &batch->rows, err));
    else
        TRY(pgn_next_chunk(sources->chunker, &batch->chunk, &batch->lines_before, err));
    batch->bytes_done = sources->earlier_bytes + input_bytes_done(sources->input);
    batch->ends_input = (batch->is_table ? batch->rows.size : batch->chunk.size) == 0;
    batch->cut_short = input_cut_short(sources->input);
    if (!batch->ends_input) return OK;
    sources->earlier_bytes = batch->bytes_done;
    sources_close(sources);
    return OK;
}
