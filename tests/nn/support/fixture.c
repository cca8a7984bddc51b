#include "tests/nn/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"

/* Every list has this many candidates or more, so that targets among them are never masked. */
enum { SURE_CANDIDATES = 3 };

float *floats_allocate(size_t count) {
    float *floats = calloc(count, sizeof *floats);
    if (!floats) abort();
    return floats;
}

static bool is_loss(OpKind op) { return op == OP_CROSS_ENTROPY || op == OP_SQUARED_ERROR; }

static Status add(Graph *graph, NodeSpec spec, const char *role, NodeId *out, Error *err) {
    char name[NODE_NAME_SIZE];
    snprintf(name, sizeof name, "%s%d", role, graph_node_count(graph) + 1);
    spec.name = name;
    return graph_add(graph, &spec, out, err);
}

/* A table with a row for each position of each sample, so the table's gradient is the input's. */
static Status add_variable(Fixture *f, Shape shape, NodeId *out, Error *err) {
    const NodeSpec rows = {OP_INPUT, .type = TYPE_I16, .shape = {shape.h, shape.w, 1}};
    TRY(add(f->graph, rows, "rows", out, err));
    const NodeSpec table = {OP_EMBEDDING, .in = {*out}, .vocabulary = f->n * shape.h * shape.w,
                            .channels = shape.c, .init = {INIT_NORMAL, 1}};
    return add(f->graph, table, "variable", out, err);
}

static Status add_loss(Graph *graph, NodeId x, Error *err) {
    NodeId id;
    TRY(add(graph, (NodeSpec){OP_INPUT, .shape = graph_node(graph, x)->shape}, "target", &id, err));
    return add(graph, (NodeSpec){OP_SQUARED_ERROR, .in = {x, id}}, "loss", &id, err);
}

static Status add_case(Fixture *f, const OpCase *c, bool reread, Error *err) {
    NodeId ids[CASE_MAX_NODES + 1] = {0};
    int count = 0;
    while (count < CASE_MAX_NODES && (c->nodes[count].op || c->nodes[count].shape.c)) {
        NodeSpec spec = c->nodes[count++];
        for (int i = 0; i < NODE_MAX_INPUTS; i++) spec.in[i] = ids[spec.in[i]];
        f->has_kinks |=
            spec.maximum || (spec.activation >= ACT_RELU && spec.activation <= ACT_SCRELU);
        TRY(spec.op == OP_VARIABLE ? add_variable(f, spec.shape, &ids[count], err)
                                   : add(f->graph, spec, op_name(spec.op), &ids[count], err));
    }
    if (c->frozen) graph_freeze(f->graph, ids[c->frozen]);
    const NodeSpec last = graph_node(f->graph, ids[count])->spec;
    f->output = is_loss(last.op) ? last.in[0] : ids[count];
    graph_mark_output(f->graph, f->output);
    if (!is_loss(last.op)) TRY(add_loss(f->graph, f->output, err));
    for (int i = 0; reread && i < count; i++)
        if (c->nodes[i].op == OP_VARIABLE) TRY(add_loss(f->graph, ids[i + 1], err));
    return OK;
}

static int16_t random_index(Rng *rng, int low, size_t end) {
    return (int16_t)(low + (int)rng_below(rng, (uint64_t)((int)end - low)));
}

/* Lists of every length, with missing terms, and with plausible rubbish after their end. */
static void fill_candidates(int16_t *list, Shape shape, Shape x, bool pairs, int sample, Rng *rng) {
    for (int k = 0; k < shape.h; k++)
        for (int j = 0; j < shape.c; j++)
            list[k * shape.c + j] = pairs && j < 2 ? random_index(rng, 0, shape_positions(x))
                                                   : random_index(rng, j ? -4 : 0, shape_count(x));
    const int end = random_index(rng, SURE_CANDIDATES, (size_t)shape.h);
    if (sample > 0) list[(size_t)end * (size_t)shape.c] = -1;
}

static void fill_distribution(float *targets, size_t count, Rng *rng) {
    float sum = 0;
    for (size_t k = 0; k < count; k++) {
        targets[k] = (float)rng_uniform(rng);
        sum += targets[k];
    }
    for (size_t k = 0; k < count; k++) targets[k] /= sum;
}

static void fill_anything(void *data, const Node *input, const NodeSpec *reader, int sample,
                          Rng *rng) {
    const size_t count = shape_count(input->shape);
    for (size_t i = 0; i < count; i++) {
        if (input->spec.type == TYPE_F32)
            ((float *)data)[i] = (float)rng_normal(rng);
        else if (input->spec.type == TYPE_U64)
            ((uint64_t *)data)[i] = rng_next(rng);
        else if (strncmp(input->spec.name, "rows", 4) == 0)
            ((int16_t *)data)[i] = (int16_t)((size_t)sample * count + i);
        else
            ((int16_t *)data)[i] = random_index(rng, -1, (size_t)reader->vocabulary + 1);
    }
}

/* Nearly all of a position's indices share a bucket; the rest are for the kernel to skip. */
static void fill_bucketed(int16_t *indices, Shape shape, const NodeSpec *reader, Rng *rng) {
    const int rows = reader->vocabulary / reader->buckets;
    for (size_t position = 0; position < shape_positions(shape); position++) {
        const int first = rows * random_index(rng, 0, (size_t)reader->buckets);
        for (int k = 0; k < shape.c; k++)
            *indices++ = random_index(rng, first - 1, (size_t)first + (size_t)rows + 1);
    }
}

static void fill_sample(const Fixture *f, const NodeSpec *reader, int slot, int sample, Rng *rng) {
    const Node *input = graph_node(f->graph, reader->in[slot]);
    const Node *x = graph_node(f->graph, reader->in[0]);
    const size_t classes = x->spec.op == OP_SCORES ? SURE_CANDIDATES : shape_count(x->shape);
    void *data = batch_input(f->batch, reader->in[slot], sample);
    if (reader->op == OP_SCORES)
        fill_candidates(data, input->shape, x->shape, reader->pair_width, sample, rng);
    else if (reader->op == OP_BUCKET_LINEAR)
        *(int16_t *)data = random_index(rng, -1, (size_t)reader->buckets + 1);
    else if (reader->op == OP_EMBEDDING && reader->buckets > 1)
        fill_bucketed(data, input->shape, reader, rng);
    else if (is_loss(reader->op) && slot == 2)
        *(float *)data = sample == 1 ? 0 : 0.5f + (float)rng_uniform(rng);
    else if (reader->op == OP_CROSS_ENTROPY && input->spec.type == TYPE_I16)
        *(int16_t *)data = sample == 2 ? -1 : random_index(rng, 0, classes);
    else if (reader->op == OP_CROSS_ENTROPY)
        fill_distribution(data, classes, rng);
    else
        fill_anything(data, input, reader, sample, rng);
}

static void fill_batch(const Fixture *f, Rng *rng) {
    for (NodeId id = 1; id <= graph_node_count(f->graph); id++) {
        const NodeSpec *reader = &graph_node(f->graph, id)->spec;
        for (int slot = 0; slot < NODE_MAX_INPUTS; slot++) {
            const NodeId in = reader->in[slot];
            if (!in || graph_node(f->graph, in)->spec.op != OP_INPUT) continue;
            for (int sample = 0; sample < f->n; sample++) fill_sample(f, reader, slot, sample, rng);
        }
    }
}

/* The usual zeros and ones would hide a kernel that forgets a bias or a scale. */
static void fill_weights(const Fixture *f, Rng *rng) {
    graph_initialize(f->graph, rng_next(rng), f->weights);
    for (ParamId id = 1; id <= graph_param_count(f->graph); id++) {
        const Param *param = graph_param(f->graph, id);
        if (param->init.kind == INIT_UNIFORM) continue;
        for (size_t i = 0; i < param->count; i++)
            f->weights[param->offset + i] += 0.6f * (float)rng_uniform(rng) - 0.3f;
    }
}

Status fixture_build(const OpCase *c, uint64_t seed, bool reread, Fixture *out, Error *err) {
    *out = (Fixture){.n = c->batch};
    TRY(graph_create(&out->graph, err));
    TRY(add_case(out, c, reread, err));
    TRY(batch_create(out->graph, out->n, &out->batch, err));
    out->weights = floats_allocate(graph_weight_count(out->graph));
    Rng rng = rng_seeded(seed, 0);
    fill_batch(out, &rng);
    fill_weights(out, &rng);
    return OK;
}

void fixture_free(Fixture *f) {
    graph_free(f->graph);
    batch_free(f->batch);
    free(f->weights);
}

Status fixture_take_losses(const Fixture *f, Network *net, LossTotals *sum, Error *err) {
    *sum = (LossTotals){0};
    for (NodeId id = 1; id <= graph_node_count(f->graph); id++) {
        const NodeSpec *spec = &graph_node(f->graph, id)->spec;
        if (!is_loss(spec->op)) continue;
        LossTotals totals;
        TRY(network_take_loss(net, id, &totals, err));
        sum->loss += totals.loss * spec->scale;
        sum->weight += totals.weight;
        sum->correct += totals.correct;
    }
    return OK;
}
