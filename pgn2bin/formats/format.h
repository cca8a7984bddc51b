/* format.h: the table of input formats. One thread takes an input apart into batches, and any
 * number of threads parse those. */
#pragma once
#include "base/input.h"
#include "base/options.h"
#include "pgn2bin/formats/batch.h"

typedef enum { ZERO_UNSTATED, ZERO_IS_LOSS, ZERO_IS_DRAW } ResultZero;

/* What the user says where a file leaves it open. */
typedef struct ReadOptions {
    int format; /* An index into `formats`, or -1 to tell it by content. */
    EvalConventions evals;
    int result_side;    /* A LabelSide, for results that are numbers. */
    int result_zero;    /* A ResultZero. */
    OptionList columns; /* ROLE=NAME */
    int64_t pawn_value; /* In the scores of an engine's own formats. */
} ReadOptions;

/* An input while it is being taken apart. */
typedef struct {
    const ReadOptions *options;
    Input *input; /* This or the data set. */
    const Dataset *dataset;
    void *state;     /* The format's own. */
    Buffer carry;    /* Read, but left for the next batch. */
    uint64_t offset; /* Bytes or blocks given out so far. */
} OpenInput;

typedef struct InputFormat {
    bool is_binary;
    /* By the first INPUT_PEEK_BYTES. Text comes padded as the PGN scanner needs. */
    bool (*recognises)(TextSpan start);
    /* Either may be NULL; `state` is then freed. ERR_FORMAT from open() refuses the input. */
    Status (*open)(OpenInput *in, Error *err);
    void (*close)(OpenInput *in);
    /* Fills the batch's data, or else sets its ends_input. */
    Status (*take)(OpenInput *in, InputBatch *batch, Error *err);
    /* Gives each game to batch_keep() or batch_skip(). An error ends the run. */
    Status (*parse)(InputBatch *batch, ParseThread *worker, Error *err);
} InputFormat;

extern const InputFormat format_pgn, format_csv, format_epd, format_jsonl, format_plain,
    format_bullet_text, format_binpack, format_bullet, format_viri, format_marlin, format_lc0;
extern const InputFormat format_shards; /* Opened by path, and so not in the table. */

/* In the order in which they are tried. Both end in NULL. */
extern const InputFormat *const formats[];
extern const char *const format_names[];

/* Fails, saying what it seems to be, for what cannot hold games. Other text is taken for PGN, whose
 * reader passes over prose. */
MUST_CHECK Status format_recognise(Input *input, const InputFormat **format, Error *err);
