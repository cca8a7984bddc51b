#include "model/heads/head.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const HeadType *const types[] = {&head_from_to, &head_moves,       &head_lc0_moves,
                                        &head_squares, &head_coordinates, &head_wdl,
                                        &head_value,   &head_plies_left};

static const HeadType *read_type(ConfigReader *r) {
    const char *names[COUNT_OF(types) + 1] = {NULL};
    for (size_t i = 0; i < COUNT_OF(types); i++) names[i] = types[i]->name;
    config_require(r, "type");
    return types[config_choice(r, "type", 0, names)];
}

Status head_build(Head *head, const ConfigSection *section, Builder *builder,
                  const Symbols *symbols, const Head *const playing[HEAD_PLAYING_ROLES],
                  Error *err) {
    ConfigReader r = config_reader(builder->config, section->name, err);
    *head = (Head){.name = config_section_label(section, "head"), .place = section->place};
    head->type = read_type(&r);
    config_require(&r, "input");
    const char *input = config_string(&r, "input", "");
    if (config_entry(config_section(builder->config, "net"), input))
        head->input = symbols_find(symbols, input);
    if (!head->input) config_fail(&r, "input", "[net] has no node '%s'", input);
    TRY(r.status);

    head->shape = graph_node(builder->graph, head->input)->shape;
    head->weight = (float)config_double(&r, "weight", 1, 1e-6, 1000);
    head->type->targets->read(head, &r);
    if (config_bool(&r, "training_only", false) ||
        (head->role != HEAD_TRAINING && playing[head->role]))
        head->role = HEAD_TRAINING;
    head->type->read(head, &r);
    TRY(config_finish(&r));
    graph_mark_output(builder->graph, head->input);
    return builder->options.losses ? head->type->add_losses(head, builder, err) : OK;
}

bool head_has_target(const Head *head, const Sample *sample) {
    return head->type->targets->has(head, sample);
}

void head_write_targets(const Head *head, const View *view, Batch *batch, int row) {
    for (int i = 0; i < head->part_count; i++) {
        const LossFeed *part = &head->parts[i];
        memset(batch_input(batch, part->targets, row), 0, (size_t)part->size * sizeof(float));
        *(float *)batch_input(batch, part->weight, row) = 0;
    }
    head->type->targets->write(head, view, batch, row);
}

void head_expect_shape(const Head *head, ConfigReader *r, bool fits, const char *wanted) {
    if (!fits)
        config_fail(r, "input", "a %s head needs %s, but '%s' is %s", head->type->name, wanted,
                    config_string(r, "input", ""), builder_shape_text(head->shape).text);
}

Status head_add_node(const Head *head, Builder *builder, const char *role, NodeSpec spec,
                     NodeId *out, Error *err) {
    spec.name = text_pool_printf(&builder->pool, "%s:%s%d", head->name, role, head->part_count);
    return builder_add(builder, &spec, head->place, out, err);
}

static Status add_input(const Head *head, Builder *builder, const char *role, ElementType type,
                        Shape shape, NodeId *out, Error *err) {
    const NodeSpec spec = {.op = OP_INPUT, .type = type, .shape = shape};
    return head_add_node(head, builder, role, spec, out, err);
}

Status head_add_loss(Head *head, Builder *builder, const char *part, OpKind kind, NodeId x,
                     Error *err) {
    assert(head->part_count < HEAD_MAX_PARTS);
    if (builder->loss_count == MODEL_MAX_LOSSES)
        return error_set(err, ERR_LIMIT, "%s: a net's heads have at most %d losses", head->place,
                         MODEL_MAX_LOSSES);
    const Shape shape = graph_node(builder->graph, x)->shape;
    LossFeed feed = {.size = (int)shape_count(shape)};
    TRY(add_input(head, builder, "targets", TYPE_F32, shape, &feed.targets, err));
    TRY(add_input(head, builder, "weight", TYPE_F32, (Shape){1, 1, 1}, &feed.weight, err));

    ModelLoss loss = {.scale = head->weight, .whole_move = head->role == HEAD_POLICY && !part};
    snprintf(loss.name, sizeof loss.name, "%s%s%s", head->name, part ? "_" : "", part ? part : "");
    const NodeSpec spec = {
        .op = kind,
        .in = {x, feed.targets, feed.weight},
        .scale = head->weight,
        .smoothing = head->type->targets == &targets_move ? builder->options.label_smoothing : 0,
    };
    TRY(head_add_node(head, builder, "loss", spec, &loss.node, err));
    head->parts[head->part_count++] = feed;
    builder->losses[builder->loss_count++] = loss;
    return OK;
}

Status head_add_slice_loss(Head *head, Builder *builder, const char *part, int start, int count,
                           Error *err) {
    const NodeSpec spec = {.op = OP_SLICE, .in = {head->input}, .start = start, .length = count};
    NodeId slice = 0;
    TRY(head_add_node(head, builder, "slice", spec, &slice, err));
    return head_add_loss(head, builder, part, OP_CROSS_ENTROPY, slice, err);
}

Status head_add_legal_loss(Head *head, Builder *builder, int indices, int pair_width, Error *err) {
    const Shape shape = {MAX_MOVES, 1, indices};
    TRY(add_input(head, builder, "candidates", TYPE_I16, shape, &head->candidates, err));
    const NodeSpec spec = {
        .op = OP_SCORES,
        .in = {head->input, head->candidates},
        .pair_width = pair_width,
        .scale = pair_width ? 1 / sqrtf((float)pair_width) : 1,
    };
    NodeId scores = 0;
    TRY(head_add_node(head, builder, "scores", spec, &scores, err));
    return head_add_loss(head, builder, NULL, OP_CROSS_ENTROPY, scores, err);
}

void head_add_share(const Head *head, int part, int choice, float share, Batch *batch, int row) {
    float *targets = batch_input(batch, head->parts[part].targets, row);
    targets[choice] += share;
    *(float *)batch_input(batch, head->parts[part].weight, row) = 1;
}
