/* model.h: a config turned into a graph, with the chess on both sides of it: positions into inputs
 * and targets, and outputs into moves and values. It knows no device and holds no weights.
 * Training runs the graph through nn/network.h; playing goes through model/predictor.h.
 * Functions that take a const Model are safe from any thread. */
#pragma once
#include "base/error.h"
#include "base/rng.h"
#include "chess/movegen.h"
#include "chess/sample.h"
#include "model/config.h"
#include "model/weights.h"
#include "nn/network.h"
#include "nnue/features.h"

typedef struct Model Model;

enum { MODEL_MAX_BATCH = 1 << 16, MODEL_MAX_LOSSES = 128, MODEL_MAX_MOVES = MAX_MOVES };
enum { MODEL_PLIES_LEFT_UNIT = 100 }; /* The plies that 1 stands for in a plies_left head. */

/* ---- Building ---- */

typedef struct {
    bool losses;           /* For training and validation: the graph gains targets and losses. */
    float label_smoothing; /* Of the policy losses. */
} ModelOptions;

/* Checks the whole config, bar [train], and keeps a copy of it. Allocates nothing large. */
MUST_CHECK Status model_create(const Config *config, ModelOptions options, Model **out, Error *err);
void model_free(Model *model); /* Accepts NULL. */

typedef struct {
    int64_t parameters;         /* Trainable, before any freezing. */
    int64_t flops_per_position; /* One forward pass, direct method, two to a multiply-add. */
    bool has_policy;            /* Without one, every legal move is predicted alike. */
    bool has_value;             /* Without one, every position is predicted level. */
    bool uses_ratings, uses_clocks;
    bool uses_context;   /* Its inputs or targets read a Sample's `context`. */
    bool prefers_visits; /* Its policy learns visits first, and a move where there are none. */
} ModelInfo;

const ModelInfo *model_info(const Model *model);
const Config *model_config(const Model *model);
/* Node names are the config's. The options change neither the parameters nor their layout. */
const Graph *model_graph(const Model *model);
Graph *model_graph_to_freeze(Model *model);
/* A table of the nodes with their shapes and parameter counts. The caller frees *text. */
MUST_CHECK Status model_summary(const Model *model, char **text, Error *err);

/* Fails, naming the first difference, unless `model` has all the inputs, nodes and heads of
 * `pattern`, under the same names. With the same weights, the two then play alike. */
MUST_CHECK Status model_check_contains(const Model *model, const Model *pattern, Error *err);

/* Refuses, with the line of the largest node, a network that would not fit the device beside
 * extra_bytes (the optimiser's, say). *bytes is the two together; bytes may be NULL. */
MUST_CHECK Status model_check_memory(const Model *model, Backend *backend,
                                     const NetworkOptions *options, size_t extra_bytes,
                                     size_t *bytes, Error *err);

/* ---- Weights: the graph's flat arrays (moments too) as named tensors in PyTorch's layouts ---- */

/* As weights_add, with a parameter's name and shape. */
MUST_CHECK Status weights_add_param(Weights *weights, const Param *param, float **values,
                                    Error *err);
/* Appends every parameter and running statistic to out. */
MUST_CHECK Status weights_from_flat(const Graph *graph, const float *flat, Weights *out,
                                    Error *err);
/* Fails if one of the graph's tensors is missing or misshapen. */
MUST_CHECK Status weights_check(const Graph *graph, const Weights *weights, Error *err);
/* Fills all of flat. A tensor that is missing, misshapen or not finite is an error. */
MUST_CHECK Status weights_to_flat(const Graph *graph, const Weights *weights, float *flat,
                                  Error *err);

typedef struct {
    size_t loaded, missing, misshapen; /* Counts of the graph's tensors. */
    char first_skipped[WEIGHT_MAX_NAME];
} LoadReport;
/* For --init-from: overwrites those whose name and shape match, and fails if none does. */
MUST_CHECK Status weights_overlay(const Graph *graph, const Weights *weights, float *flat,
                                  LoadReport *report, Error *err);

/* ---- Training ---- */

/* Whether the sample has a target for at least one head. A reply or the plies left are not enough:
 * they are learned along with the rest. */
bool model_accepts(const Model *model, const Sample *sample);
bool model_head_accepts(const Model *model, int head, const Sample *sample);

typedef struct {
    bool augment; /* Mirror, and hide history and ratings, as [encoder] says. */
    uint64_t key; /* The only source of chance: the same key gives the same row. */
} EncodeOptions;
/* Fills one row of a batch made for model_graph(): the inputs, and the targets if it has losses.
 * Threads may fill different rows of one batch at once. */
void model_encode(const Model *model, const Sample *sample, EncodeOptions options, Batch *batch,
                  int row);

typedef struct {
    char name[NODE_NAME_SIZE]; /* Its head's: "value", or "policy_from" for one part of several. */
    NodeId node;               /* For network_take_loss. */
    float scale;               /* Its head's weight. */
    bool whole_move;           /* Its totals' correct / weight is the top-1 accuracy of the move. */
} ModelLoss;

int model_loss_count(const Model *model);
const ModelLoss *model_loss(const Model *model, int index);

/* ---- Predictions ---- */

/* All from the side of the player to move. */
typedef struct {
    int move_count;
    Move moves[MODEL_MAX_MOVES];          /* The legal moves, in the generator's order. */
    float probabilities[MODEL_MAX_MOVES]; /* They sum to 1. */
    float wdl[3];                         /* Win, draw, loss; they sum to 1. */
    float value;                          /* wdl[0] - wdl[2] */
} Prediction;

/* Each head reads one node, which is an output of the graph. The first model_head_count() play: a
 * policy, a value or both. The others are for training only. */
int model_head_count(const Model *model);
int model_all_head_count(const Model *model);
const char *model_head_name(const Model *model, int head);
NodeId model_head_input(const Model *model, int head);
/* outputs[head] holds that node's values for this sample. False if they are not finite. */
MUST_CHECK bool model_decode(const Model *model, const Sample *sample, const float *const *outputs,
                             Prediction *prediction);

/* The index of the move to play, or -1 with no legal move. Temperature 0 is the policy head's own
 * way: the likeliest move, or for a two-stage head a sampled piece and then its best square.
 * Above 0 it samples from probability^(1/temperature). */
int model_choose_move(const Model *model, const Prediction *prediction, float temperature,
                      Rng *rng);

/* The value, in [-1, 1] for the mover, that this model is trained towards; false if none. */
bool model_value_target(const Model *model, const Sample *sample, float *value);
/* The centipawns for the mover that one unit of a `value` head's input stands for; 0 if the model
 * has no such head, or if it or the encoder takes White's side. */
float model_centipawn_unit(const Model *model);
const FeatureSet *model_features(const Model *model); /* Of its sparse input. */
/* Undoes the squashing of evals in value targets. At most 3000 either way. */
int model_centipawns(const Model *model, float value);
