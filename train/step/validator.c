#include "train/step/validator.h"

#include <math.h>

Status validator_open(Validator *v, const Model *model, Backend *backend, const Draw *positions,
                      int max_rows, Error *err) {
    *v = (Validator){.model = model, .samples = positions->samples, .count = (int)positions->count};
    if (v->count == 0) return OK;
    const NetworkOptions options = {.mode = NETWORK_VALIDATE, .max_batch = MIN(max_rows, v->count)};
    TRY(network_create(backend, model_graph(model), &options, &v->network, err));
    return batch_create(model_graph(model), options.max_batch, &v->batch, err);
}

void validator_close(Validator *v) {
    batch_free(v->batch);
    network_free(v->network);
    *v = (Validator){0};
}

Status validator_run(Validator *v, const float *weights, void (*on_batch)(void), Losses *losses,
                     Error *err) {
    network_set_weights(v->network, weights);
    const int capacity = batch_capacity(v->batch);
    for (int first = 0; first < v->count; first += capacity) {
        const int rows = MIN(capacity, v->count - first);
        for (int row = 0; row < rows; row++)
            model_encode(v->model, &v->samples[first + row], (EncodeOptions){0}, v->batch, row);
        network_forward(v->network, v->batch, rows);
        on_batch();
    }
    TRY(losses_take(v->model, v->network, v->count, losses, err));
    if (isfinite(losses_total(v->model, losses))) return OK;
    return error_set(err, ERR_NUMERIC, "the validation loss became NaN or infinite");
}
