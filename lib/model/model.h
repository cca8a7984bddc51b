/* model.h: a config built into a graph on a back end: positions in, losses or predictions out.
 * A Model belongs to one thread at a time, like its Backend; several may run side by side.
 * Functions that take a const Model are safe from any thread, even during a step. */
#pragma once
#include "base/error.h"
#include "base/rng.h"
#include "chess/board.h"
#include "chess/sample.h"
#include "model/config.h"
#include "model/net.h"
#include "model/weights.h"
#include "nn/graph.h"

typedef struct Model Model;
typedef struct ModelBatch ModelBatch;

enum { MODEL_MAX_BATCH = 1 << 16, MODEL_MAX_LOSSES = 16, MODEL_MAX_MOVES = 224 };

/* ---- Building ---- */

typedef struct {
    int64_t parameters;         /* Trainable. */
    int64_t flops_per_position; /* One forward pass, direct method, two to a multiply-add. */
    size_t memory_bytes;        /* On the device, at the given batch, optimiser moments included. */
    bool has_policy;            /* Without one, every legal move is predicted alike. */
    bool has_value;             /* Without one, every position is predicted level. */
    bool uses_ratings;
} ModelInfo;

/* Checks the whole config, bar [train], and measures the net without allocating it. */
MUST_CHECK Status model_describe(const Config *config, bool training, int batch, ModelInfo *info,
                                 Error *err);
/* A table of the nodes with their shapes and parameter counts. The caller frees *text. */
MUST_CHECK Status model_summary(const Config *config, char **text, Error *err);

/* A model to train, with fresh weights drawn from seed. The back end must outlive it; the config
 * need not. A net too large for the device is refused with the line of its largest node. */
MUST_CHECK Status model_create(const Config *config, Backend *backend, int max_batch, uint64_t seed,
                               Model **out, Error *err);
/* A model that only evaluates. The back end must outlive it; the net need not. */
MUST_CHECK Status model_from_net(const Net *net, Backend *backend, int max_batch, Model **out,
                                 Error *err);
void model_free(Model *model); /* Accepts NULL. */

const ModelInfo *model_info(const Model *model);
const Config *model_config(const Model *model);
int model_max_batch(const Model *model);
/* For the passes, the optimiser, freezing and the all-reduce. Node names are the config's. */
Graph *model_graph(Model *model);

/* ---- Weights ---- */

/* Appends every parameter and running statistic to out. */
MUST_CHECK Status model_get_weights(Model *model, Weights *out, Error *err);
/* Sets every one; a tensor that is missing, misshapen or not finite is an error. */
MUST_CHECK Status model_set_weights(Model *model, const Weights *weights, Error *err);

typedef struct {
    size_t loaded, missing, misshapen; /* Counts of the model's tensors. */
    char first_skipped[WEIGHT_MAX_NAME];
} LoadReport;
/* For --init-from: sets those whose name and shape match, and fails only if none does. */
MUST_CHECK Status model_load_weights(Model *model, const Weights *weights, LoadReport *report,
                                     Error *err);

/* ---- Training: encode on any thread, upload, then run model_graph() ---- */

/* Whether the sample has a target for at least one head. */
bool model_accepts(const Model *model, const Sample *sample);

/* Host memory for max_batch rows of inputs and targets. Create and free it on the model's thread,
 * before the model is freed. */
MUST_CHECK Status model_batch_create(Model *model, ModelBatch **out, Error *err);
void model_batch_free(ModelBatch *batch); /* Accepts NULL. */

typedef struct {
    bool augment; /* Mirror, and hide history, as [encoder] says. */
    uint64_t key; /* The only source of chance: the same key gives the same row. */
    float label_smoothing;
} EncodeOptions;
/* Fills one row. Threads may fill different rows of one batch at once. */
void model_encode(const Model *model, const Sample *sample, EncodeOptions options,
                  ModelBatch *batch, int row);
/* Queues rows [0, rows) for the next pass. Leave the batch alone until the back end has synced. */
void model_upload(Model *model, const ModelBatch *batch, int rows);

typedef struct {
    float total; /* What training minimises: the sum of each part times its head's weight. */
    int count;
    const char *names[MODEL_MAX_LOSSES]; /* Heads' names, such as "policy" and "value". */
    float values[MODEL_MAX_LOSSES];      /* Means over the rows; a row with no target counts 0. */
} ModelLosses;
/* The losses of the last pass. Waits for the back end. */
MUST_CHECK Status model_losses(Model *model, ModelLosses *out, Error *err);

/* ---- Evaluation ---- */

/* All from the side of the player to move. */
typedef struct {
    int move_count;
    Move moves[MODEL_MAX_MOVES];          /* The legal moves, in the generator's order. */
    float probabilities[MODEL_MAX_MOVES]; /* They sum to 1. */
    float wdl[3];                         /* Win, draw, loss; they sum to 1. */
    float value;                          /* wdl[0] - wdl[2] */
} Prediction;

/* Any number of positions, max_batch at a time. Reads only a sample's board, history and ratings,
 * and allocates nothing. A training model uses its running statistics and no dropout. */
MUST_CHECK Status model_evaluate(Model *model, const Sample *samples, size_t count,
                                 Prediction *predictions, Error *err);

/* The index of the move to play, or -1 with no legal move. Temperature 0 is the policy head's own
 * way: the likeliest move, or for a two-stage head a sampled piece and then its best square.
 * Above 0 it samples from probability^(1/temperature). */
int model_choose_move(const Model *model, const Prediction *prediction, float temperature,
                      Rng *rng);

/* The value, in [-1, 1] for the mover, that this model is trained towards; false if none. */
bool model_value_target(const Model *model, const Sample *sample, float *value);
/* Undoes the squashing of evals in value targets. At most +-3000. */
int model_centipawns(const Model *model, float value);
