#include "chess/pgn_chunk.h"

#include <stdlib.h>
#include <string.h>

enum {
    MARGIN = PGN_LOOKAHEAD + 256, /* No cut is made this near the end of what has been read. */
    CAPACITY = PGN_MAX_GAME_BYTES + 4 * MARGIN,
};

struct PgnChunker {
    Input *input;
    size_t target_bytes;
    bool at_end, in_long_game;
    size_t carried; /* Text that was read after the last cut. */
    char carry[CAPACITY];
};

Status pgn_chunker_open(Input *input, size_t target_bytes, PgnChunker **out, Error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return error_no_memory(err);
    (*out)->input = input;
    (*out)->target_bytes = target_bytes > 0 ? target_bytes : 1;
    return OK;
}

void pgn_chunker_close(PgnChunker *chunker) { free(chunker); }

static Status read_more(PgnChunker *chunker, PgnChunk *chunk, size_t wanted, Error *err) {
    size_t got = 0;
    if (wanted > CAPACITY - chunk->size) wanted = CAPACITY - chunk->size;
    if (!chunker->at_end)
        TRY(input_read(chunker->input, chunk->text + chunk->size, wanted, &got, err));
    chunker->at_end |= got < wanted;
    chunk->size += got;
    memset(chunk->text + chunk->size, 0, PGN_PADDING);
    return OK;
}

/* Whether the last line with text before `at` cannot be part of a game's tags. */
static bool follows_movetext(const char *text, const char *at) {
    while (at > text && (unsigned char)at[-1] <= ' ') at--;
    char first = 0;
    for (; at > text && at[-1] != '\n'; at--) {
        if (at[-1] == '"' || at[-1] == ';') return false;
        if ((unsigned char)at[-1] > ' ') first = at[-1];
        if (at[-1] == '[' && at[0] != '%') return false;
    }
    return first > ' ' && first < 0x7f && first != '%' && first != '[';
}

/* Whether a game starts at the line `at`, whatever came before. */
static bool is_certain_start(const char *text, const char *at, const char *end) {
    return pgn_is_tag_start(at) && follows_movetext(text, at) &&
           pgn_tag_breaks_comment(text, at, end);
}

static size_t find_cut_from_end(const char *text, size_t size) {
    for (const char *at = text + size - MARGIN; (at = memrchr(text, '\n', (size_t)(at - text)));)
        if (is_certain_start(text, at + 1, text + size)) return (size_t)(at + 1 - text);
    return 0;
}

/* For games with no tags, or none at the start of a line: walks through them all. */
static size_t find_cut_from_start(const char *text, size_t size) {
    const char *limit = text + size - MARGIN, *cut = text;
    PgnCursor cursor = pgn_cursor(text, size);
    PgnTags tags;
    while (pgn_next_game(&cursor, &tags) && cursor.game <= limit) {
        cut = cursor.game;
        pgn_skip_game(&cursor);
        if (cursor.at > limit) return (size_t)(cut - text);
        if (cursor.has_result && *cursor.at == '\n') cut = cursor.at;
    }
    if (cut > text || size < CAPACITY) return (size_t)(cut - text);
    const char *line = memrchr(text + 1, '\n', (size_t)(limit - text - 1)); /* Prose alone. */
    return (size_t)((line ? line : limit) - text);
}

static const char *find_start_after_long_game(const char *text, const char *limit) {
    for (const char *at = text; at < limit && (at = memchr(at, '\n', (size_t)(limit - at))); at++) {
        if (at[1] == '\n' && pgn_is_first_number(at + 2)) return at + 2;
        if (pgn_is_tag_start(at + 1) && (at[2] == 'E' || follows_movetext(text, at + 1)))
            return at + 1;
    }
    return NULL;
}

static Status drop_long_game(PgnChunker *chunker, PgnChunk *chunk, uint64_t *lines, Error *err) {
    while (chunker->in_long_game) {
        TRY(read_more(chunker, chunk, PGN_CHUNK_BYTES, err));
        const char *end = chunk->text + chunk->size, *limit = chunker->at_end ? end : end - MARGIN;
        const char *start = find_start_after_long_game(chunk->text, limit);
        chunker->in_long_game = !start && !chunker->at_end;
        if (!start) start = chunker->at_end ? end : limit - MARGIN;
        *lines += pgn_count_lines(chunk->text, (size_t)(start - chunk->text));
        chunk->size = (size_t)(end - start);
        memmove(chunk->text, start, chunk->size);
    }
    return OK;
}

static void cut_at(PgnChunker *chunker, PgnChunk *chunk, size_t cut) {
    chunker->carried = chunk->size - cut;
    memcpy(chunker->carry, chunk->text + cut, chunker->carried);
    chunk->size = cut;
    memset(chunk->text + cut, 0, PGN_PADDING);
}

Status pgn_next_chunk(PgnChunker *chunker, PgnChunk *chunk, uint64_t *lines_dropped, Error *err) {
    if (!chunk->text && !(chunk->text = malloc(CAPACITY + PGN_PADDING)))
        return error_no_memory(err);
    memcpy(chunk->text, chunker->carry, chunker->carried);
    chunk->size = chunker->carried;
    chunk->cut_short = chunk->is_last = false;
    chunker->carried = 0;
    *lines_dropped = 0;
    TRY(drop_long_game(chunker, chunk, lines_dropped, err));

    for (size_t wanted = chunker->target_bytes;; wanted *= 2) {
        TRY(read_more(chunker, chunk, wanted, err));
        if (chunker->at_end) break;
        if (chunk->size <= MARGIN) continue;
        size_t cut = find_cut_from_end(chunk->text, chunk->size);
        if (cut == 0) cut = find_cut_from_start(chunk->text, chunk->size);
        chunker->in_long_game = cut == 0 && chunk->size == CAPACITY;
        if (chunker->in_long_game) cut = CAPACITY - 2 * MARGIN;
        if (cut == 0) continue;
        cut_at(chunker, chunk, cut);
        return OK;
    }
    chunk->is_last = true;
    chunk->cut_short = input_cut_short(chunker->input);
    return OK;
}
