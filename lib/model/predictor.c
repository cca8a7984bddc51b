#include "model/predictor.h"

#include <stdlib.h>

#include "model/check/self_check.h"
#include "model/heads/head.h"

struct Predictor {
    Model *model;
    Graph *graph;
    Network *network;
    Batch *batch;
    int max_batch;
    float *outputs[HEAD_PLAYING_ROLES]; /* By head: [max_batch, sizes[head]] */
    size_t sizes[HEAD_PLAYING_ROLES];
};

/* So that what only they need is never computed. */
static void drop_training_heads(const Model *model, Graph *graph) {
    for (int h = model_head_count(model); h < model_all_head_count(model); h++)
        graph_unmark_output(graph, model_head_input(model, h));
    for (int h = 0; h < model_head_count(model); h++)
        graph_mark_output(graph, model_head_input(model, h));
}

static Status build(Predictor *p, const Net *net, Backend *backend, Error *err) {
    const NetworkOptions options = {.mode = NETWORK_INFER, .max_batch = p->max_batch};
    TRY(model_create(net_config(net), (ModelOptions){0}, &p->model, err));
    TRY(model_check_memory(p->model, backend, &options, 0, NULL, err));
    TRY(graph_fold(model_graph(p->model), &p->graph, err));
    drop_training_heads(p->model, p->graph);
    TRY(self_check_once(&(SelfCheckOptions){p->model, p->graph, net_weights(net), options}, backend,
                        err));
    TRY(network_create(backend, p->graph, &options, &p->network, err));
    TRY(batch_create(p->graph, p->max_batch, &p->batch, err));
    for (int h = 0; h < model_head_count(p->model); h++) {
        p->sizes[h] = shape_count(graph_node(p->graph, model_head_input(p->model, h))->shape);
        p->outputs[h] = calloc((size_t)p->max_batch * p->sizes[h], sizeof(float));
        if (!p->outputs[h]) return error_no_memory(err);
    }
    network_set_weights(p->network, net_weights(net));
    return network_sync(p->network, err);
}

Status predictor_create(const Net *net, Backend *backend, int max_batch, Predictor **out,
                        Error *err) {
    *out = NULL;
    if (max_batch < 1 || max_batch > MODEL_MAX_BATCH)
        return error_set(err, ERR_LIMIT, "a batch holds 1 to %d positions, not %d", MODEL_MAX_BATCH,
                         max_batch);
    Predictor *predictor = calloc(1, sizeof *predictor);
    if (!predictor) return error_no_memory(err);
    predictor->max_batch = max_batch;
    const Status status = build(predictor, net, backend, err);
    if (status == OK)
        *out = predictor;
    else
        predictor_free(predictor);
    return status;
}

void predictor_free(Predictor *predictor) {
    if (!predictor) return;
    for (int h = 0; h < HEAD_PLAYING_ROLES; h++) free(predictor->outputs[h]);
    batch_free(predictor->batch);
    network_free(predictor->network);
    graph_free(predictor->graph);
    model_free(predictor->model);
    free(predictor);
}

const Model *predictor_model(const Predictor *predictor) { return predictor->model; }

static Status evaluate_batch(Predictor *p, const Sample *samples, int count,
                             Prediction *predictions, Error *err) {
    const int heads = model_head_count(p->model);
    for (int row = 0; row < count; row++)
        model_encode(p->model, &samples[row], (EncodeOptions){0}, p->batch, row);
    network_forward(p->network, p->batch, count);
    for (int h = 0; h < heads; h++)
        TRY(network_read(p->network, model_head_input(p->model, h), p->outputs[h], err));
    for (int row = 0; row < count; row++) {
        const float *outputs[HEAD_PLAYING_ROLES] = {NULL};
        for (int h = 0; h < heads; h++) outputs[h] = p->outputs[h] + (size_t)row * p->sizes[h];
        if (!model_decode(p->model, &samples[row], outputs, &predictions[row]))
            return error_set(err, ERR_NUMERIC, "net '%s' gave an output that is not finite",
                             config_name(model_config(p->model)));
    }
    return OK;
}

Status predictor_evaluate(Predictor *predictor, const Sample *samples, size_t count,
                          Prediction *predictions, Error *err) {
    const size_t step = (size_t)predictor->max_batch;
    for (size_t done = 0; done < count; done += step)
        TRY(evaluate_batch(predictor, samples + done, (int)MIN(step, count - done),
                           predictions + done, err));
    return OK;
}
