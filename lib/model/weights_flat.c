/* Between a graph's flat weights and named tensors. Only conv weights differ in layout: the graph
 * has [out, height, width, in], and PyTorch [out, in, height, width]. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/model.h"

static bool is_conv_weight(const Param *param) { return param->rank == 4; }

static Weight named_shape(const Param *param) {
    static const int conv_order[4] = {0, 3, 1, 2};
    Weight shape = {.rank = param->rank};
    for (int i = 0; i < param->rank; i++)
        shape.dims[i] = param->dims[is_conv_weight(param) ? conv_order[i] : i];
    return shape;
}

static void copy_values(const Param *param, bool to_flat, const float *from, float *to) {
    if (!is_conv_weight(param)) {
        memcpy(to, from, param->count * sizeof(float));
        return;
    }
    const size_t taps = (size_t)param->dims[1] * (size_t)param->dims[2];
    const size_t inputs = (size_t)param->dims[3];
    const size_t rows = to_flat ? inputs : taps, columns = to_flat ? taps : inputs;
    for (size_t filter = 0; filter < param->count; filter += taps * inputs)
        for (size_t r = 0; r < rows; r++)
            for (size_t c = 0; c < columns; c++)
                to[filter + c * rows + r] = from[filter + r * columns + c];
}

Status weights_add_param(Weights *weights, const Param *param, float **values, Error *err) {
    const Weight shape = named_shape(param);
    return weights_add(weights, param->name, shape.rank, shape.dims, values, err);
}

Status weights_from_flat(const Graph *graph, const float *flat, Weights *out, Error *err) {
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        float *values = NULL;
        TRY(weights_add_param(out, param, &values, err));
        copy_values(param, false, flat + param->offset, values);
    }
    return OK;
}

static bool fits(const Param *param, const Weight *weight) {
    const Weight shape = named_shape(param);
    return weight->rank == shape.rank &&
           memcmp(weight->dims, shape.dims, (size_t)shape.rank * sizeof(int64_t)) == 0;
}

static Status load(const Param *param, const Weight *weight, float *flat, Error *err) {
    for (size_t i = 0; i < weight->count; i++)
        if (!isfinite(weight->values[i]))
            return error_set(err, ERR_NUMERIC, "tensor '%s' holds a value that is not finite",
                             weight->name);
    copy_values(param, true, weight->values, flat + param->offset);
    return OK;
}

typedef struct {
    char text[WEIGHT_MAX_RANK * 24];
} DimsText;

static DimsText dims_text(const Weight *weight) {
    DimsText result = {""};
    for (int i = 0, used = 0; i < weight->rank; i++)
        used += snprintf(result.text + used, sizeof result.text - (size_t)used, "%s%" PRId64,
                         i ? ", " : "", weight->dims[i]);
    return result;
}

Status weights_check(const Graph *graph, const Weights *weights, Error *err) {
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        const Weight *weight = weights_find(weights, param->name);
        const Weight shape = named_shape(param);
        if (!weight) return error_set(err, ERR_FORMAT, "tensor '%s' is missing", param->name);
        if (!fits(param, weight))
            return error_set(err, ERR_FORMAT,
                             "tensor '%s' has shape [%s], but the config needs [%s]", param->name,
                             dims_text(weight).text, dims_text(&shape).text);
    }
    return OK;
}

Status weights_to_flat(const Graph *graph, const Weights *weights, float *flat, Error *err) {
    TRY(weights_check(graph, weights, err));
    memset(flat, 0, graph_weight_count(graph) * sizeof(float));
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        TRY(load(param, weights_find(weights, param->name), flat, err));
    }
    return OK;
}

Status weights_overlay(const Graph *graph, const Weights *weights, float *flat, LoadReport *report,
                       Error *err) {
    *report = (LoadReport){0};
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        const Weight *weight = weights_find(weights, param->name);
        if (weight && fits(param, weight)) {
            TRY(load(param, weight, flat, err));
            report->loaded++;
            continue;
        }
        if (report->missing + report->misshapen == 0)
            snprintf(report->first_skipped, sizeof report->first_skipped, "%s", param->name);
        report->missing += weight == NULL;
        report->misshapen += weight != NULL;
    }
    if (report->loaded > 0) return OK;
    return error_set(
        err, ERR_FORMAT,
        "none of its %zu tensors has the name and shape of one in this net, such as '%s'. "
        "Use the config that it was trained with",
        weights->count, report->first_skipped);
}
