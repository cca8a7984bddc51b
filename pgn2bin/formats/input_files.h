/* input_files.h: the input files, one after another, as batches of text. */
#pragma once
#include "pgn2bin/formats/batch.h"
#include "pgn2bin/formats/row_reader.h"

/* Fill in the first three fields and zero the rest. */
typedef struct {
    char *const *paths;
    int count, threads;
    int next;
    uint64_t earlier_bytes;
    Input *input;
    bool is_later_member; /* Of a zip. */
    PgnChunker *chunker;  /* For the open input: this or the table. */
    RowReader *table;
} InputFiles;

/* Fails if a path cannot be read, so that a slip is not found hours into a run. *total_bytes is 0
 * if any of them is a pipe. */
MUST_CHECK Status sources_check(const InputFiles *sources, uint64_t *total_bytes, Error *err);
/* Each input ends with an empty batch. */
MUST_CHECK Status sources_take(InputFiles *sources, TextBatch *batch, bool *found, Error *err);
void sources_close(InputFiles *sources);
