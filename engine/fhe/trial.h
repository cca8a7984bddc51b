/* trial.h: client and server in one process, with the same net in the clear to compare against. */
#pragma once
#include "engine/fhe/client.h"
#include "engine/fhe/server.h"
#include "model/predictor.h"

typedef struct {
    FheClient client;
    EvalKey *key;
    FheServer *server;
    Backend *backend;
    Predictor *predictor;
    Buffer query, reply;
    FheQuestion question;
    Prediction encrypted[CELLS], clear[CELLS];
    double keygen_s, prepare_s;
} FheTrial;

typedef struct {
    bool same_move;
    double worst_error; /* Of any move's probability, or of a value. */
    double infer_s;
} TrialResult;

MUST_CHECK Status fhe_trial_create(const FheDescription *description, const Net *net, int threads,
                                   FheTrial **out, Error *err);
void fhe_trial_free(FheTrial *trial); /* Accepts NULL. */
/* The position must have a legal move. */
MUST_CHECK Status fhe_trial_run(FheTrial *trial, const Sample *position, TrialResult *result,
                                Error *err);
