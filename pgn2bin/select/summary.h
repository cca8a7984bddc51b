/* summary.h: what became of every game, and the closing report. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/json.h"
#include "chess/pgn_unread.h"
#include "chess/record.h"
#include "shard/dataset.h"

typedef enum {
    FATE_KEPT,
    /* Left out on request. */
    FATE_ELO,
    FATE_SPEED,
    FATE_DATE,
    FATE_PLAYER,
    FATE_BOT,
    FATE_NO_EVAL,
    FATE_TOO_SHORT,
    FATE_NO_POSITION,
    FATE_SAMPLE,
    FATE_UNNAMED,
    FATE_ACROSS_SPLITS,
    FATE_DUPLICATE,
    FATE_BALANCE,
    FATE_OTHER_LINE, /* Of a position that a table lists more than once. */
    /* Sound, but of no use. From here on the first few of each kind are named. */
    FATE_EMPTY,
    FATE_VARIANT,
    /* Damaged. From here on --strict ends the run. */
    FATE_BAD_FEN,
    FATE_BAD_TEXT,
    FATE_ILLEGAL_MOVE,
    FATE_AMBIGUOUS_MOVE,
    FATE_NULL_MOVE,
    FATE_UNCLOSED,
    FATE_TOO_LARGE,
    FATE_CUT_SHORT,
    FATE_BAD_ROW,
    FATE_BAD_RECORD,
    FATE_COUNT
} Fate;

enum { NAMED_A_FATE = 3, NAMED_UNREAD = 16, RATING_BAND = 200, RATING_BANDS = 21 };

static inline bool fate_is_named(Fate fate) { return fate >= FATE_EMPTY; }
static inline bool fate_is_damage(Fate fate) { return fate >= FATE_BAD_FEN; }
const char *fate_name(Fate fate);
/* Says that this text was not read, and what the user can do about it. */
void unread_explain(UnreadKind kind, const char *text, Error *message);

typedef struct {
    uint64_t games[FATE_COUNT];
    uint64_t evals_dropped, results_dropped, results_corrected;
    uint64_t unread[UNREAD_KINDS];
    uint64_t rated[RATING_BANDS], unrated; /* Kept games, by the mean of their two ratings. */
    DatasetCounts train, val;
    uint64_t bytes_out;
} Summary;

void summary_count_ratings(Summary *summary, const GameInfo *info);
uint64_t summary_games_read(const Summary *summary);
json_t *summary_to_json(const Summary *summary);
MUST_CHECK Status summary_print(const Summary *summary, FILE *stream, bool as_json, Error *err);
/* ERR_FORMAT, with the reasons why. */
Status summary_nothing_kept(const Summary *summary, Error *err);
