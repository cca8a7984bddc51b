#include "search/evaluator.h"

#include <stdlib.h>

#include "model/predictor.h"
#include "nn/backend.h"

typedef struct {
    Evaluator base;
    Backend *backend;
    Predictor *predictor;
} NetEvaluator;

static Status net_evaluate(Evaluator *self, const Sample *positions, size_t count, Prediction *out,
                           Error *err) {
    return predictor_evaluate(((NetEvaluator *)self)->predictor, positions, count, out, err);
}

static const Model *model_of(const Evaluator *self) {
    return predictor_model(((const NetEvaluator *)self)->predictor);
}

static int net_choose_move(const Evaluator *self, const Prediction *prediction, float temperature,
                           Rng *rng) {
    return model_choose_move(model_of(self), prediction, temperature, rng);
}

static int net_centipawns(const Evaluator *self, float value) {
    return model_centipawns(model_of(self), value);
}

static void net_close(Evaluator *self) {
    NetEvaluator *evaluator = (NetEvaluator *)self;
    predictor_free(evaluator->predictor);
    backend_close(evaluator->backend);
    free(evaluator);
}

Status evaluator_open(const Net *net, const char *device, int max_batch, int threads,
                      Evaluator **out, Error *err) {
    *out = NULL;
    NetEvaluator *e = calloc(1, sizeof *e);
    if (!e) return error_no_memory(err);
    e->base = (Evaluator){net_evaluate, net_choose_move, net_centipawns, net_close};
    Status status =
        backend_open(&(BackendOptions){.device = device, .threads = threads}, &e->backend, err);
    if (status == OK) status = predictor_create(net, e->backend, max_batch, &e->predictor, err);
    if (status != OK) {
        net_close(&e->base);
        return status;
    }
    e->base.info = *model_info(model_of(&e->base));
    e->base.on_gpu = !e->backend->host_memory;
    *out = &e->base;
    return OK;
}

void evaluator_close(Evaluator *evaluator) {
    if (evaluator) evaluator->close(evaluator);
}
