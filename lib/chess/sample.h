/* sample.h: one training position, as the loader hands it to a model. Plain data: copy it freely.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "chess/history.h"

/* An evaluation from White's side: centipawns, a mate in so many moves, or EVAL_NONE. */
typedef int16_t WhiteEval;
enum {
    EVAL_NONE = INT16_MIN,
    EVAL_MAX_CP = 30000,
    EVAL_MATED = 32767, /* Black is mated on the board; a mate in n is EVAL_MATED - n. */
    EVAL_MAX_MATE_MOVES = 2000,
};

static inline WhiteEval eval_from_cp(long cp) {
    return (WhiteEval)(cp > EVAL_MAX_CP ? EVAL_MAX_CP : cp < -EVAL_MAX_CP ? -EVAL_MAX_CP : cp);
}

static inline WhiteEval eval_from_mate(Color winner, unsigned long moves) {
    const int size = EVAL_MATED - (moves > EVAL_MAX_MATE_MOVES ? EVAL_MAX_MATE_MOVES : (int)moves);
    return (WhiteEval)(winner == WHITE ? size : -size);
}

/* When this is false and the eval is not EVAL_NONE, its value is the centipawns. */
static inline bool eval_is_mate(WhiteEval eval) {
    return eval != EVAL_NONE && (eval > EVAL_MAX_CP || eval < -EVAL_MAX_CP);
}

/* Moves to the mate, never negative: White mates if eval > 0. */
static inline int eval_mate_moves(WhiteEval eval) { return EVAL_MATED - (eval < 0 ? -eval : eval); }

typedef enum { OUTCOME_UNKNOWN, OUTCOME_WHITE_WINS, OUTCOME_DRAW, OUTCOME_BLACK_WINS } Outcome;

enum { ELO_UNKNOWN = 0, CLOCK_UNKNOWN = UINT16_MAX, TIME_UNKNOWN = UINT16_MAX };
enum { SAMPLE_MAX_VISITS = 8 };

/* How often a search visited a move. Only the ratios within one position mean anything. */
typedef struct {
    Move move;
    uint16_t count;
} Visit;

/* What the players saw before the move was chosen, so it says nothing of the time that took. */
typedef struct {
    uint16_t left_s[COLOR_COUNT]; /* CLOCK_UNKNOWN if not given. */
    uint16_t base_s, increment_s; /* TIME_UNKNOWN if not given. */
} Clocks;

static inline Clocks clocks_unknown(void) {
    return (Clocks){{CLOCK_UNKNOWN, CLOCK_UNKNOWN}, TIME_UNKNOWN, TIME_UNKNOWN};
}

/* The rest of a position's game, which only some nets read: see ModelInfo.uses_context. */
typedef struct {
    BoardHistory history;
    Clocks clocks;
    Move reply;          /* The opponent's answer to the move played, or MOVE_NONE. */
    uint16_t plies_left; /* To the end of the game, the move played included; 0 if unknown. */
} SampleContext;

/* A loader keeps only as long a prefix as is needed: up to `visits`, up to `context`, or all. */
typedef struct {
    PackedBoard board; /* packed_to_board() makes a Board of it. */
    Move previous[2];  /* [0] led to this position, [1] came before it; MOVE_NONE if unknown. */
    Move move;         /* The move played; MOVE_NONE for a lone position. */
    Move best;         /* An engine's choice, or MOVE_NONE. */
    WhiteEval eval;    /* Of this position. */
    uint16_t elo[2];   /* By Color; ELO_UNKNOWN if not given. */
    uint16_t clock_s;  /* The mover's clock after the move, or CLOCK_UNKNOWN. */
    uint8_t outcome;   /* An Outcome. */
    uint8_t speed;     /* A Speed (chess/record.h). */
    uint8_t visit_count;
    uint8_t starts_game; /* 1 for the first sample that its game yields. */
    uint8_t reserved[4];
    Visit visits[SAMPLE_MAX_VISITS]; /* Most visited first; those past visit_count are undefined. */
    SampleContext context;
} Sample;

/* A sample of a live position, with no history and no targets. */
void sample_from_board(Sample *sample, const Board *board);
/* The same for a game's last position, with its history. */
void sample_from_game(Sample *sample, const Game *game);
/* The position after a legal move, with the same ratings and clocks and no targets. `repeats` is
 * whether it has occurred before. `out` may be `sample`. */
void sample_after_move(const Sample *sample, Move move, bool repeats, Sample *out);
void sample_to_board(const Sample *sample, Board *board);
