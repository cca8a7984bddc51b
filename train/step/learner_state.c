#include "train/step/learner_state.h"

#include <math.h>
#include <string.h>

typedef struct {
    CheckpointGroup group;
    OptimizerArray source; /* Unless the group is the weights. */
    const char *prefix;    /* Of its tensors' names, where arrays share a group. */
} StateArray;

static const StateArray ARRAYS[] = {
    {CHECKPOINT_WEIGHTS, 0, ""},
    {CHECKPOINT_EMA, OPTIMIZER_EMA, ""},
    {CHECKPOINT_OPTIMIZER, OPTIMIZER_FIRST_MOMENT, "first:"},
    {CHECKPOINT_OPTIMIZER, OPTIMIZER_SECOND_MOMENT, "second:"},
};
static const StateArray *const WEIGHTS = &ARRAYS[0], *const AVERAGE = &ARRAYS[1];

static bool array_exists(const Learner *l, const StateArray *array, int64_t step) {
    return array == WEIGHTS || (step > 0 && optimizer_has(l->optimizer, array->source));
}

static Status fetch_array(Learner *l, const StateArray *array, Error *err) {
    return array == WEIGHTS ? network_get_weights(l->network, l->host, err)
                            : optimizer_get(l->optimizer, array->source, l->host, err);
}

static void store_array(Learner *l, const StateArray *array) {
    if (array == WEIGHTS)
        network_set_weights(l->network, l->host);
    else
        optimizer_set(l->optimizer, array->source, l->host);
}

static Status check_finite(const Learner *l, Error *err) {
    const size_t count = graph_weight_count(model_graph(l->model));
    for (size_t i = 0; i < count; i++)
        if (!isfinite(l->host[i]))
            return error_set(err, ERR_NUMERIC, "the weights became NaN or infinite");
    return OK;
}

/* Copies the tensors whose names start with `strip`, with `add` in its place. */
static Status copy_renamed(const Weights *from, const char *strip, const char *add, Weights *to,
                           Error *err) {
    for (size_t i = 0; i < from->count; i++) {
        const Weight *tensor = &from->items[i];
        if (strncmp(tensor->name, strip, strlen(strip)) != 0) continue;
        char name[2 * WEIGHT_MAX_NAME];
        snprintf(name, sizeof name, "%s%s", add, tensor->name + strlen(strip));
        TRY(weights_add_copy(to, name, tensor, err));
    }
    return OK;
}

static Status save_array(Learner *l, const StateArray *array, Weights *group, Error *err) {
    TRY(fetch_array(l, array, err));
    TRY(check_finite(l, err));
    Weights tensors = {0};
    Status status = weights_from_flat(model_graph(l->model), l->host, &tensors, err);
    if (status == OK) status = copy_renamed(&tensors, "", array->prefix, group, err);
    weights_free(&tensors);
    return status;
}

Status learner_save(Learner *l, int64_t step, Checkpoint *checkpoint, Error *err) {
    for (const StateArray *array = ARRAYS; array < ARRAYS + COUNT_OF(ARRAYS); array++)
        if (array_exists(l, array, step))
            TRY(save_array(l, array, &checkpoint->groups[array->group], err));
    return OK;
}

static Status restore_array(Learner *l, const StateArray *array, const Weights *group, Error *err) {
    Weights tensors = {0};
    Status status = copy_renamed(group, array->prefix, "", &tensors, err);
    if (status == OK) status = weights_to_flat(model_graph(l->model), &tensors, l->host, err);
    if (status == OK) store_array(l, array);
    weights_free(&tensors);
    return status;
}

Status learner_restore(Learner *l, const Checkpoint *checkpoint, Error *err) {
    for (const StateArray *array = ARRAYS; array < ARRAYS + COUNT_OF(ARRAYS); array++)
        if (array_exists(l, array, checkpoint->step))
            TRY(restore_array(l, array, &checkpoint->groups[array->group], err));
    return OK;
}

/* What the tensors leave alone stays NaN, and so shows. */
static Status find_taken(Learner *l, const Weights *tensors, bool *is_taken, Error *err) {
    const Graph *graph = model_graph(l->model);
    for (size_t i = 0; i < graph_weight_count(graph); i++) l->host[i] = NAN;
    TRY(weights_overlay(graph, tensors, l->host, &(LoadReport){0}, err));
    for (ParamId id = 1; id <= graph_param_count(graph); id++)
        is_taken[id] = !isnan(l->host[graph_param(graph, id)->offset]);
    return OK;
}

static Status take_tensors(Learner *l, const Weights *tensors, LoadReport *report, bool *is_taken,
                           Error *err) {
    TRY(find_taken(l, tensors, is_taken, err));
    TRY(fetch_array(l, WEIGHTS, err));
    TRY(weights_overlay(model_graph(l->model), tensors, l->host, report, err));
    store_array(l, WEIGHTS);
    return OK;
}

Status learner_init_from(Learner *l, const char *path, LoadReport *report, bool *is_taken,
                         Error *err) {
    Weights tensors;
    Status status = checkpoint_or_net_read_weights(path, &tensors, err);
    if (status == OK)
        status = error_prefix(err, take_tensors(l, &tensors, report, is_taken, err), "%s", path);
    weights_free(&tensors);
    return status;
}

Status learner_share(Learner *l, int64_t step, Error *err) {
    if (l->cluster->place.ranks == 1) return OK;
    const bool leads = cluster_leads(l->cluster);
    for (const StateArray *array = ARRAYS; array < ARRAYS + COUNT_OF(ARRAYS); array++) {
        if (!array_exists(l, array, step)) continue;
        TRY(cluster_agree(l->cluster, leads ? fetch_array(l, array, err) : OK, err));
        cluster_share(l->cluster, l->host,
                      graph_weight_count(model_graph(l->model)) * sizeof(float));
        if (!leads) store_array(l, array);
    }
    return OK;
}

Status learner_fetch_playing_weights(Learner *l, int64_t step, Error *err) {
    return fetch_array(l, array_exists(l, AVERAGE, step) ? AVERAGE : WEIGHTS, err);
}

Status learner_make_net(Learner *l, int64_t step, Net **out, Error *err) {
    TRY(learner_fetch_playing_weights(l, step, err));
    Weights tensors = {0};
    Status status = weights_from_flat(model_graph(l->model), l->host, &tensors, err);
    if (status == OK) status = net_create(model_config(l->model), &tensors, out, err);
    weights_free(&tensors);
    return status;
}
