/* rig.h: positions, configs and a bare training loop for tests of models. Failures end the test. */
#pragma once
#include "model/predictor.h"
#include "nn/optimizer.h"

#define TINY_CONFIG "tests/model/tiny.ini"

Sample rig_sample(const char *fen);
Move rig_move(const Sample *sample, const char *uci);
/* From seeded random games, with context, ratings, results, material as the eval, and as the move
 * the most valuable capture or promotion, so that there is something to learn. */
void rig_samples(Sample *samples, int count, uint64_t seed);

/* overrides ends with NULL, or is NULL. */
Config *rig_config(const char *path, const char *const *overrides);
/* Frees the config. */
Model *rig_model(Config *config, bool losses);

typedef struct {
    Model *model;
    Backend *backend;
    Network *network;
    Optimizer *optimizer;
    Batch *batch;
    int rows;
    uint32_t steps;
} Rig;

/* Frees the config. Trains by SGD with momentum, in fp32, on batches of `rows`. */
Rig rig_open(Config *config, const char *device, int rows);
void rig_close(Rig *rig);
void rig_encode(Rig *rig, const Sample *samples);
/* One pass over the encoded batch, forward and backward. Returns the weighted loss. */
double rig_backprop(Rig *rig);
void rig_update(Rig *rig, float rate);
/* Both are the caller's to free. */
float *rig_weights(Rig *rig);
Net *rig_net(Rig *rig);
void rig_predict(const Net *net, const Sample *samples, int count, Prediction *predictions);

/* The length of the difference over the length of `want`. */
double rig_relative_error(const float *got, const float *want, size_t count);
