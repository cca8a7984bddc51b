/* predictor.h: a trained net on a back end: positions in, predictions out. A Predictor belongs to
 * one thread at a time, like its Backend; any number may run side by side. */
#pragma once
#include "model/model.h"
#include "model/net.h"

typedef struct Predictor Predictor;

/* The back end must outlive it; the net need not. */
MUST_CHECK Status predictor_create(const Net *net, Backend *backend, int max_batch, Predictor **out,
                                   Error *err);
void predictor_free(Predictor *predictor); /* Accepts NULL. */

const Model *predictor_model(const Predictor *predictor);

/* Any number of positions, max_batch at a time. Reads only a sample's board, history and ratings,
 * and allocates nothing. */
MUST_CHECK Status predictor_evaluate(Predictor *predictor, const Sample *samples, size_t count,
                                     Prediction *predictions, Error *err);
