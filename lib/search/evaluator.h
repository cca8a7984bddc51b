/* evaluator.h: all that a search sees of a network: positions in, move priors and values out.
 * An Evaluator serves one thread at a time. To make another kind, start a struct with this one. */
#pragma once
#include "base/error.h"
#include "base/rng.h"
#include "chess/sample.h"
#include "model/model.h"
#include "model/net.h"

typedef struct Evaluator Evaluator;
struct Evaluator {
    /* Any number of positions, each with a legal move. Reads their boards, history and ratings. */
    Status (*evaluate)(Evaluator *self, const Sample *positions, size_t count, Prediction *out,
                       Error *err);
    /* As model_choose_move and model_centipawns. These two are safe from any thread. */
    int (*choose_move)(const Evaluator *self, const Prediction *prediction, float temperature,
                       Rng *rng);
    int (*centipawns)(const Evaluator *self, float value);
    void (*close)(Evaluator *self);
    ModelInfo info;
    bool on_gpu; /* Which makes searches prefer large batches. */
};

/* Runs a net on "auto", "cpu" or "cuda", max_batch positions to a pass, with that many threads on
 * the CPU. The net need not outlive it. */
MUST_CHECK Status evaluator_open(const Net *net, const char *device, int max_batch, int threads,
                                 Evaluator **out, Error *err);
void evaluator_close(Evaluator *evaluator); /* Accepts NULL. */
