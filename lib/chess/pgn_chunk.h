/* pgn_chunk.h: cuts a stream of PGN into runs of whole games, which can be parsed side by side.
 * Where the cuts fall makes no difference to the games that are found. */
#pragma once
#include <stdint.h>

#include "base/input.h"
#include "chess/pgn_scan.h"

enum { PGN_CHUNK_BYTES = 1 << 18 }; /* Small enough to be parsed while it is still in cache. */

/* Zero it to begin with, and free `text` when done with it. */
typedef struct {
    char *text; /* Followed by PGN_PADDING NULs. */
    size_t size;
    bool is_last;
    bool cut_short; /* The container stops early here, perhaps within the last game. */
} PgnChunk;

typedef struct PgnChunker PgnChunker;

/* Chunks hold about `target_bytes`. The input must outlive the chunker. */
MUST_CHECK Status pgn_chunker_open(Input *input, size_t target_bytes, PgnChunker **out, Error *err);
void pgn_chunker_close(PgnChunker *chunker); /* Accepts NULL. */
/* The size is 0 at the end. A game over PGN_MAX_GAME_BYTES is cut off just past that limit, and the
 * lines dropped with the rest of it are reported with the next chunk, in *lines_dropped. */
MUST_CHECK Status pgn_next_chunk(PgnChunker *chunker, PgnChunk *chunk, uint64_t *lines_dropped,
                                 Error *err);

/* Whether the game just read may have lost its end to a container that stopped early. */
static inline bool pgn_game_is_cut_short(const PgnChunk *chunk, const PgnCursor *cursor) {
    return chunk->cut_short && cursor->at == cursor->end && !cursor->has_result;
}
