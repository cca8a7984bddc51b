#include "model/nnue.h"

#include <math.h>
#include <string.h>

#include "model/encoders/encoder.h"
#include "model/net_internal.h"

enum { MIN_FACTOR = 16, MAX_SCALE = 1 << 20 };

Status nnue_read_section(const Config *config, QuantiseSection *out, Error *err) {
    ConfigReader r = config_reader(config, "quantise", err);
    out->bullet.factors.qa = (int)config_int(&r, "qa", 255, MIN_FACTOR, 1 << NNUE_CLIPPED_BITS);
    out->bullet.factors.qb = (int)config_int(&r, "qb", 64, MIN_FACTOR, INT16_MAX);
    out->bullet.factors.scale = (int)config_int(&r, "scale", 400, 1, MAX_SCALE);
    out->bullet.transposed = config_bool(&r, "transposed", true);
    out->fixes_factors = config_has(&r, "qa") || config_has(&r, "qb") || config_has(&r, "scale");
    if (r.section && !config_entry(config_section(config, "encoder"), input_sparse.key))
        config_fail(&r, "", "[quantise] is for an NNUE, whose [encoder] has 'sparse = pieces'");
    return config_finish(&r);
}

/* That node, or the one before whatever merely passes its values on in play. */
static const Node *source_of(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    while (node->spec.op == OP_RESHAPE || node->spec.op == OP_DROPOUT)
        node = graph_node(graph, node->spec.in[0]);
    return node;
}

static float *values_of(const Graph *graph, float *flat, ParamId id) {
    return id ? flat + graph_param(graph, id)->offset : NULL;
}

static Status refuse_node(const Node *node, const char *wanted, Error *err) {
    const NodeSpec *spec = &node->spec;
    const bool is_activation = spec->op == OP_ACTIVATION;
    return error_set(err, ERR_UNSUPPORTED, "'%s' is %s(), where an NNUE has %s", spec->name,
                     is_activation ? activation_name(spec->activation) : op_name(spec->op), wanted);
}

/* Moves *node from a linear layer to what comes before that layer's activation. */
static Status find_layer(const Graph *graph, float *flat, const Node **node, NnueFloatLayer *out,
                         Error *err) {
    const Node *linear = *node;
    const NodeSpec *spec = &linear->spec;
    if (spec->op != OP_LINEAR && spec->op != OP_BUCKET_LINEAR)
        return refuse_node(linear, "linear() or bucket_linear()", err);
    if (shape_positions(linear->shape) != 1)
        return error_set(err, ERR_UNSUPPORTED, "'%s' takes each side by itself; flatten() first",
                         spec->name);
    if (spec->channels > NNUE_MAX_HIDDEN)
        return error_set(err, ERR_LIMIT, "'%s' has over %d channels", spec->name, NNUE_MAX_HIDDEN);
    const Node *before = source_of(graph, spec->in[0]);
    const Activation kind = before->spec.op == OP_ACTIVATION ? before->spec.activation : ACT_NONE;
    if (kind != ACT_CLIPPED_RELU && kind != ACT_SCRELU)
        return refuse_node(before, "crelu() or screlu()", err);
    *out = (NnueFloatLayer){
        .name = spec->name,
        .activation = kind == ACT_SCRELU ? NNUE_SCRELU : NNUE_CRELU,
        .inputs = (int)shape_count(before->shape),
        .outputs = spec->channels,
        .buckets = spec->op == OP_BUCKET_LINEAR ? spec->buckets : 1,
        .weights = values_of(graph, flat, linear->params[0]),
        .bias = values_of(graph, flat, linear->params[1]),
    };
    *node = source_of(graph, before->spec.in[0]);
    return OK;
}

static Status find_transformer(const Graph *graph, float *flat, const Node *node, NnueWeights *out,
                               Error *err) {
    if (strcmp(graph_node(graph, node->spec.in[0])->spec.name, input_sparse.key) != 0)
        return error_set(err, ERR_UNSUPPORTED, "'%s' is not of the sparse input", node->spec.name);
    if (node->shape.c > NNUE_MAX_WIDTH)
        return error_set(err, ERR_LIMIT, "'%s' has over %d channels", node->spec.name,
                         NNUE_MAX_WIDTH);
    out->name = node->spec.name;
    out->width = node->shape.c;
    out->table = values_of(graph, flat, node->params[0]);
    out->bias = values_of(graph, flat, node->params[1]);
    return OK;
}

Status nnue_find_weights(const Model *model, const Graph *folded, float *flat, NnueWeights *out,
                         Error *err) {
    *out = (NnueWeights){*model_features(model), .centipawns = model_centipawn_unit(model)};
    if (model_head_count(model) != 1 || out->centipawns == 0)
        return error_set(err, ERR_UNSUPPORTED,
                         "an NNUE has one head, of type value, and takes the mover's view");
    const Node *node = source_of(folded, model_head_input(model, 0));
    do {
        if (out->layer_count == NNUE_MAX_LAYERS)
            return error_set(err, ERR_LIMIT, "an NNUE has at most %d layers", NNUE_MAX_LAYERS);
        memmove(out->layers + 1, out->layers, (size_t)out->layer_count++ * sizeof *out->layers);
        TRY(find_layer(folded, flat, &node, &out->layers[0], err));
    } while (node->spec.op != OP_EMBEDDING);
    return find_transformer(folded, flat, node, out, err);
}

static Status choose_scales(const Net *net, NnueWeights *weights, NnueScales *scales, Error *err) {
    QuantiseSection section;
    TRY(nnue_read_section(net_config(net), &section, err));
    TRY(nnue_find_weights(net->model, net->folded, net->weights, weights, err));
    if (!section.fixes_factors) return nnue_finest_scales(weights, scales, err);
    *scales = nnue_fixed_scales(weights, section.bullet.factors);
    return nnue_check_scales(weights, scales, err);
}

Status nnue_attach(Net *net, Error *err) {
    if (!config_entry(config_section(net_config(net), "encoder"), input_sparse.key)) return OK;
    NnueWeights weights;
    NnueScales scales;
    const Status status = choose_scales(net, &weights, &scales, &net->nnue_warning);
    if (status == OK) return quantised_create(&weights, &scales, &net->nnue, err);
    error_prefix(&net->nnue_warning, status,
                 "this net cannot be quantised, so it searches in floats, several times slower");
    return OK;
}

const QuantisedNnue *net_nnue(const Net *net) { return net->nnue; }

const char *net_nnue_warning(const Net *net) {
    return net->nnue_warning.message[0] ? net->nnue_warning.message : NULL;
}

static void store_as_integers(Net *net, const float *values, double scale) {
    int exponent = 0;
    if (!values || frexp(scale, &exponent) != 0.5 || scale < 1 || scale > 1 << 24) return;
    ParamId id = 1;
    while (net->weights + graph_param(net->folded, id)->offset != values) id++;
    net->fixed[net->fixed_count++] = (FixedTensor){id, exponent - 1};
}

bool nnue_quantise(Net *net) {
    NnueWeights weights;
    NnueScales scales;
    if (!net->nnue || choose_scales(net, &weights, &scales, NULL) != OK) return false;
    nnue_round_weights(&weights, &scales);
    net->fixed_count = 0;
    store_as_integers(net, weights.table, scales.accumulator);
    store_as_integers(net, weights.bias, scales.accumulator);
    for (int i = 0; i < weights.layer_count; i++)
        store_as_integers(net, weights.layers[i].weights, scales.layers[i].weights);
    return true;
}
