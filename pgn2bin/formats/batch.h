/* batch.h: a run of input text, and the games that one thread makes of it. */
#pragma once
#include "base/buffer.h"
#include "chess/pgn_chunk.h"
#include "chess/pgn_moves.h"
#include "pgn2bin/select/filter.h"

/* What became of one game. */
typedef struct {
    Fate fate;
    bool result_corrected;
    uint16_t evals_dropped;
    uint32_t message; /* 1 + the offset of its message in TextBatch.messages, or 0. */
    uint64_t
        line; /* Counted from 0 within a chunk of PGN; 0 for rows, whose messages name theirs. */
    uint64_t hash; /* Of a kept game. */
} Judgement;

typedef struct {
    /* The input: a chunk of PGN, or else rows. */
    char input_name[512];
    bool is_only_input; /* Known at its end. */
    Error refusal;      /* Why a zip's member is passed over, or empty. */
    PgnChunk chunk;
    Buffer rows;
    bool is_table, starts_input, ends_input, cut_short;
    uint64_t lines_before; /* Dropped with an overlong game. */
    uint64_t bytes_done;
    /* The result. */
    Buffer judgements; /* An array of Judgement, one for each game. */
    Buffer games;      /* The kept ones, as stored. */
    Buffer messages;
    uint64_t lines;
    unsigned named[FATE_COUNT];
} TextBatch;

/* What a thread needs to work on batches. */
typedef struct {
    const Filter *filter;
    PgnParser *parser;
    GameRecord *game;
} Judge;

/* A zeroed judge with a filter is ready for use. */
MUST_CHECK Status text_batch_judge(TextBatch *batch, Judge *judge, Error *err);
void judge_free(Judge *judge);
void text_batch_free(TextBatch *batch);
