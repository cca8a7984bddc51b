/* query.h: asks a UCI engine for the eval and best move of one position. */
#pragma once
#include "chess/sample.h"
#include "pgn2bin/label/labeller.h"
#include "uci/client.h"

typedef struct {
    Board board;
    bool chess960;
    Board before; /* With `arrival`, how play came to `board`. Only depth 0 needs them. */
    Move arrival;
} Query;

typedef struct {
    WhiteEval eval;   /* EVAL_NONE if the engine gave no score. */
    Move best;        /* MOVE_NONE at depth 0, if the mover does best to stand pat. */
    bool was_illegal; /* Why receiving it failed, if it did. */
} Answer;

static inline bool is_quiescence(const LabelSettings *settings) {
    return settings->nodes == 0 && settings->depth == 0;
}

Query query_after(const Board *before, Move arrival, bool chess960);

/* Answers come in the order in which their queries were sent. */
MUST_CHECK Status query_send(UciClient *client, const LabelSettings *settings, const Query *query,
                             Error *err);
MUST_CHECK Status query_receive(UciClient *client, const LabelSettings *settings,
                                const Query *query, Answer *answer, Error *err);

/* Fails if the engine would give wrong labels under these settings. */
MUST_CHECK Status query_check_engine(UciClient *client, const LabelSettings *settings, Error *err);
