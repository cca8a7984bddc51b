/* pgn_fields.h: the values of tags and comment commands, which CSV cells share. A value that cannot
 * be read is unknown, never an error. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "chess/record.h"
#include "chess/span.h"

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
    TAG_RECORD, /* Our StoredAs: "position" for a lone one, and "excerpt". */
    TAG_COUNT
} PgnTagName;

/* The tags that mean something to us, as written: escapes are still in place. */
typedef struct {
    TextSpan value[TAG_COUNT];
} PgnTags;

typedef enum { VARIANT_UNSTATED, VARIANT_STANDARD, VARIANT_CHESS960, VARIANT_OTHER } Variant;

GameInfo pgn_game_info(const PgnTags *tags);
/* The same in two steps, so that a game can be turned down before its players are looked at. */
GameInfo pgn_basic_info(const PgnTags *tags);
void pgn_add_players(const PgnTags *tags, GameInfo *info);
/* The id that the tags give, if any: GameId, or else the end of the game's address. */
void pgn_game_id(const PgnTags *tags, GameId *id);
/* Empty unless this is the address of a game on Lichess. */
TextSpan pgn_lichess_id(TextSpan address);
Variant pgn_parse_variant(TextSpan text);
/* A start position. Castling rights off the standard squares are kept only for Chess960, which an
 * unstated variant is taken to be if the FEN names rook files or has every piece at home. */
MUST_CHECK Status pgn_parse_start(TextSpan fen, Variant variant, Board *board, bool *chess960,
                                  Error *err);

uint16_t pgn_parse_elo(TextSpan text);
/* yyyymmdd, with 0 for each unknown part. Day-first and month-first dates give what is certain. */
uint32_t pgn_parse_date(TextSpan text);
Outcome pgn_parse_outcome(TextSpan text);
/* Whether the text is a way to give no result: "*", "?", "0-0" and so on. */
bool pgn_is_no_outcome(TextSpan text);
/* "1:02:03", in seconds. `parts` may be NULL. */
uint16_t pgn_parse_clock(TextSpan text, int *parts);

enum { EVAL_TEXT_SIZE = 12 };
/* Centipawns, "#3" or "#-3"; empty for EVAL_NONE. */
void eval_to_text(WhiteEval eval, char text[EVAL_TEXT_SIZE]);
