/* pgn.h: reads PGN a game at a time, and writes it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/input.h"
#include "chess/record.h"

typedef struct PgnReader PgnReader;

/* Reads from an open input, which must outlive the reader. */
MUST_CHECK Status pgn_reader_open(Input *input, PgnReader **out, Error *err);
void pgn_reader_close(PgnReader *reader); /* Accepts NULL. */
/* *game is the main line, valid until the next call, and NULL at the end; it may have no moves.
 * A damaged game, or one of another variant, is ERR_FORMAT with its file and line, and the next
 * call goes on with the game after it. After any other error the reader is at its end. */
MUST_CHECK Status pgn_read(PgnReader *reader, const GameRecord **game, Error *err);

typedef struct {
    const char *name, *value;
} PgnTag;

/* Appends a game in export format. `tags` may hold any text, which is escaped. The writer fills in
 * what they leave out of the seven required tags, and adds from the record Result, the ratings,
 * TimeControl, and SetUp, FEN and Variant where needed.
 * Evals, clocks, best moves and visit counts in the record become [%eval], [%clk], [%best] and
 * [%visits] commands, and a hidden position gets [%hidden], which the reader understands.
 * `comments` is NULL, or holds for each move NULL or a text to put after it. */
MUST_CHECK Status pgn_write(Buffer *out, const GameRecord *game, const PgnTag *tags,
                            size_t tag_count, const char *const *comments, Error *err);
