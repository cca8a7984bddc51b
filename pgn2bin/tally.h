/* tally.h: counts what the batches of a conversion skipped or did not read, and tells the user. */
#pragma once
#include "pgn2bin/formats/batch.h"

enum { TALLY_MAX_NAMED = 64 };

/* Fill in the first two fields and zero the rest. */
typedef struct {
    Summary *summary;
    bool is_strict;
    uint64_t games, games_before_input;
    uint64_t lines_before; /* Of the batch. */
    size_t next_remark;
    uint64_t named[TALLY_MAX_NAMED]; /* Hashes of the unread labels that have been named. */
    size_t named_count;
    unsigned named_of_kind[UNREAD_KINDS];
} InputTally;

/* In order: a batch, each of its games, and its end. With is_strict, damage is an error. */
void tally_begin_batch(InputTally *tally, const InputBatch *batch);
MUST_CHECK Status tally_game(InputTally *tally, const InputBatch *batch, size_t index, Error *err);
MUST_CHECK Status tally_end_batch(InputTally *tally, const InputBatch *batch, Error *err);

typedef struct {
    char text[64];
} TallyText;

TallyText tally_describe(const InputTally *tally); /* For the progress line. */
