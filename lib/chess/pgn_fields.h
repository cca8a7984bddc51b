/* pgn_fields.h: the values of tags and comment commands, which CSV cells share. A value that cannot
 * be read is unknown, never an error. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "chess/record.h"

/* Text inside someone else's buffer. `text` is NULL for a tag that a game does not have. */
typedef struct {
    const char *text;
    size_t length;
} TextSpan;

TextSpan span_of(const char *text);
TextSpan span_trim(TextSpan span);
/* Both ignore ASCII letter case; `lower` is in lower case. */
bool span_is(TextSpan span, const char *lower);
bool span_contains(TextSpan span, const char *lower);

typedef enum {
    TAG_EVENT,
    TAG_SITE,
    TAG_DATE,
    TAG_UTC_DATE,
    TAG_WHITE,
    TAG_BLACK,
    TAG_RESULT,
    TAG_WHITE_ELO,
    TAG_BLACK_ELO,
    TAG_WHITE_TITLE,
    TAG_BLACK_TITLE,
    TAG_TIME_CONTROL,
    TAG_VARIANT,
    TAG_FEN,
    TAG_GAME_ID,
    TAG_URL,        /* Of the game, under any of its names. */
    TAG_WHITE_TYPE, /* Also FICS's WhiteIsComp. */
    TAG_BLACK_TYPE,
    TAG_COUNT
} PgnTagName;

/* The tags that mean something to us, as written: escapes are still in place. */
typedef struct {
    TextSpan value[TAG_COUNT];
} PgnTags;

typedef enum { VARIANT_UNSTATED, VARIANT_STANDARD, VARIANT_CHESS960, VARIANT_OTHER } Variant;

GameInfo pgn_game_info(const PgnTags *tags);
/* The id that the tags give, if any: GameId, or else the end of the game's address. */
void pgn_game_id(const PgnTags *tags, GameId *id);
Variant pgn_parse_variant(TextSpan text);
/* A start position. Castling rights off the standard squares are kept only for Chess960, which an
 * unstated variant is taken to be if the FEN names rook files or has every piece at home. */
MUST_CHECK Status pgn_parse_start(TextSpan fen, Variant variant, Board *board, bool *chess960,
                                  Error *err);

uint16_t pgn_parse_elo(TextSpan text);
/* yyyymmdd, with 0 for each unknown part. Day-first and month-first dates give what is certain. */
uint32_t pgn_parse_date(TextSpan text);
/* "300+3", "10+0.1", "600", or the first period of "40/7200:3600". Sets the speed and the times. */
void pgn_parse_time_control(TextSpan text, int base_unit_s, GameInfo *info);
Outcome pgn_parse_outcome(TextSpan text);
/* "0.17", "0.17,23" or "#-3", where a unit is worth `unit_cp`. "#0" needs the side to move. */
WhiteEval pgn_parse_eval(TextSpan text, int unit_cp, Color side);
uint16_t pgn_parse_clock(TextSpan text); /* "1:02:03", in seconds. */

enum { EVAL_TEXT_SIZE = 12 };
/* Centipawns, "#3" or "#-3"; empty for EVAL_NONE. */
void eval_to_text(WhiteEval eval, char text[EVAL_TEXT_SIZE]);
