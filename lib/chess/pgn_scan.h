/* pgn_scan.h: finds the games, tags and tokens in PGN text, without a board.
 *
 * Reading a game and skipping it go through the same tokens, so they agree on where it ends. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "chess/pgn_fields.h"

enum {
    PGN_PADDING = 64,     /* NULs that must follow the text, so that scans may load past its end. */
    PGN_LOOKAHEAD = 4096, /* How far ahead a decision may look. */
    PGN_MAX_GAME_BYTES = 1 << 20,
    PGN_MAX_NESTING = 255,
};

typedef struct {
    const char *begin, *at, *end;
    const char *game; /* Where the current game starts. */
    /* The state of the current game's movetext. */
    size_t depth; /* Of variations. */
    bool saw_word, after_result, too_deep, open_comment;
    bool ends_in_zeros;        /* Its result is "0-0", which is then no castling at its very end. */
    bool finished, has_result; /* The game has ended, and whether a result ended it. */
} PgnCursor;

typedef enum {
    TOKEN_END,     /* Of the game; a result's text, or empty. */
    TOKEN_WORD,    /* A move, or something that should have been one. */
    TOKEN_COMMENT, /* Without its braces. */
    TOKEN_OTHER,   /* A number, an annotation, a bracket. */
} PgnTokenKind;

typedef struct {
    PgnTokenKind kind;
    TextSpan text;
} PgnToken;

/* Lines end in LF. The cursor also suits bare movetext, with no call of pgn_next_game. */
PgnCursor pgn_cursor(const char *text, size_t size);
static inline TextSpan pgn_text_left(const PgnCursor *cursor) {
    return (TextSpan){cursor->at, (size_t)(cursor->end - cursor->at)};
}
/* Passes over any prose to the next game, and reads its tags. False at the end of the text. */
bool pgn_next_game(PgnCursor *cursor, PgnTags *tags);
/* The next token of the movetext, variations included. Not to be called after TOKEN_END. */
PgnToken pgn_next_token(PgnCursor *cursor);
/* Passes over what is left of the game, if anything. */
void pgn_skip_game(PgnCursor *cursor);

/* Whether `at` points at `[Name "`. */
bool pgn_is_tag_start(const char *at);
/* Whether a tag at the start of a line starts a game even inside a comment: it does after a
 * blank line or a result, and else unless the next brace within PGN_LOOKAHEAD closes that comment.
 * `floor` is how far back the text may be read. */
bool pgn_tag_breaks_comment(const char *floor, const char *tag, const char *end);
/* Whether the last word before `end` is a result or "*". */
bool pgn_ends_with_result(const char *floor, const char *end);
/* Whether `at` points at "1." and not at "1...". */
bool pgn_is_first_number(const char *at);
size_t pgn_count_lines(const char *text, size_t size); /* Counts LFs; needs no padding. */
