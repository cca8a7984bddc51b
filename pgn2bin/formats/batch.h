/* batch.h: a run of input, and the games that one thread makes of it. */
#pragma once
#include "base/buffer.h"
#include "chess/pgn_chunk.h"
#include "chess/pgn_moves.h"
#include "pgn2bin/select/filter.h"

/* What became of one game. */
typedef struct {
    uint64_t hash;       /* Of a kept game: stored_game_hash(). */
    uint8_t fate, split; /* The split is the one that it had, in a data set. */
    bool result_corrected, result_dropped;
    uint16_t evals_dropped;
} Judgement;

/* Something to tell the user of a game: why it was skipped, or a label that was not read. */
typedef struct {
    uint32_t game; /* The index of its judgement. */
    Fate fate;     /* FATE_KEPT for a label. */
    UnreadKind unread;
    uint32_t count;
    uint32_t
        message;   /* 1 + its offset in InputBatch.messages, or 0 past the first few of a kind. */
    uint64_t line; /* After the lines of earlier batches; 0 if the message names its place. */
} Remark;

typedef struct InputBatch {
    /* The input. */
    const struct InputFormat *format;
    char input_name[512];
    Buffer data;     /* As the format likes. */
    PgnChunk chunk;  /* PGN's, in place of the data. */
    uint64_t offset; /* Of binary data, in its input. */
    bool starts_input, ends_input, cut_short;
    bool is_only_input;    /* Known at its end. */
    Error refusal;         /* Why an archive's member is passed over, or empty. */
    uint64_t lines_before; /* Dropped with an overlong game. */
    uint64_t bytes_done;
    /* The result. */
    Buffer judgements, remarks; /* Arrays, in order. */
    Buffer games;               /* The kept ones, as stored. */
    Buffer messages;
    uint64_t lines; /* Only PGN counts its lines here. The others' are whole line numbers. */
    unsigned named[FATE_COUNT], named_unread[UNREAD_KINDS];
} InputBatch;

/* What a thread needs to work on batches. Fill in the first two fields and zero the rest. */
typedef struct {
    const Filter *filter;
    const struct ReadOptions *options;
    PgnParser *parser;
    GameRecord *game, *row; /* A game, and the next row that may join it. */
    Buffer text, visits;
    uint8_t hidden[RECORD_MAX_PLIES];
} ParseThread;

MUST_CHECK Status batch_parse(InputBatch *batch, ParseThread *worker, Error *err);
void worker_free(ParseThread *worker);
void input_batch_free(InputBatch *batch);

/* For formats. Each game ends in one call of the first three. These two apply the filter. */
void batch_keep(InputBatch *batch, ParseThread *worker, const GameRecord *game,
                Judgement judgement);
void batch_keep_stored(InputBatch *batch, ParseThread *worker, StoredGame *game,
                       Judgement judgement);
/* `cause` is only read if batch_names(); `line` is as in a Remark. */
void batch_skip(InputBatch *batch, Fate fate, uint64_t line, const char *cause);
static inline bool batch_names(const InputBatch *batch, Fate fate) {
    return fate_is_named(fate) && batch->named[fate] < NAMED_A_FATE;
}
/* Of the game that is to come next. */
void batch_add_unread(InputBatch *batch, uint64_t line, UnreadKind kind, TextSpan text,
                      unsigned count);
