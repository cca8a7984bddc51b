#include "model/heads/head.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/heads/targets.h"

static const HeadType *const types[] = {&head_from_to,     &head_moves, &head_squares,
                                        &head_coordinates, &head_wdl,   &head_value};

static const HeadType *read_type(ConfigReader *r) {
    const char *names[COUNT_OF(types) + 1] = {NULL};
    for (size_t i = 0; i < COUNT_OF(types); i++) names[i] = types[i]->name;
    config_require(r, "type");
    return types[config_choice(r, "type", 0, names)];
}

static void read_targets(Head *head, ConfigReader *r) {
    static const char *const sources[] = {
        [TARGET_PLAYED] = "played", [TARGET_BEST] = "best", [TARGET_VISITS] = "visits", NULL};
    static const char *const positions[] = {"all", "quiet", NULL};
    if (head->type->role == HEAD_POLICY) {
        head->source_count = config_choices(r, "target", sources, head->sources);
        if (head->source_count == 0) head->sources[head->source_count++] = TARGET_PLAYED;
    } else {
        head->eval_share = (float)config_double(r, "eval_share", 0.75, 0, 1);
        head->eval_scale = (float)config_double(r, "eval_scale", 400, 10, 10000);
        head->quiet_only = config_choice(r, "positions", 0, positions) == 1;
    }
}

Status head_build(Head *head, const ConfigSection *section, Builder *builder,
                  const Symbols *symbols, Error *err) {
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
    read_targets(head, &r);
    head->type->read(head, &r);
    TRY(config_finish(&r));
    graph_mark_output(builder->graph, head->input);
    return builder->options.losses ? head->type->add_losses(head, builder, err) : OK;
}

bool head_has_target(const Head *head, const Sample *sample) {
    float wdl[3];
    return head->type->role == HEAD_POLICY ? target_source(head, sample) >= 0
                                           : target_wdl(head, sample, wdl);
}

void head_write_targets(const Head *head, const View *view, Batch *batch, int row) {
    for (int i = 0; i < head->part_count; i++) {
        const LossFeed *part = &head->parts[i];
        memset(batch_input(batch, part->targets, row), 0, (size_t)part->size * sizeof(float));
        *(float *)batch_input(batch, part->weight, row) = 0;
    }
    float wdl[3];
    if (head->type->role == HEAD_POLICY) {
        MoveList legal;
        MoveTarget target;
        movegen_legal(&view->board, &legal);
        target_moves(head, view->sample, &legal, &target);
        head->type->write_moves(head, view, &legal, &target, batch, row);
    } else if (target_wdl(head, view->sample, wdl)) {
        head->type->write_wdl(head, wdl, board_side(&view->board) == WHITE,
                              batch_input(batch, head->parts[0].targets, row));
        *(float *)batch_input(batch, head->parts[0].weight, row) = 1;
    }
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
    assert(head->part_count < HEAD_MAX_PARTS && builder->loss_count < MODEL_MAX_LOSSES);
    const bool is_policy = head->type->role == HEAD_POLICY;
    const Shape shape = graph_node(builder->graph, x)->shape;
    LossFeed feed = {.size = (int)shape_count(shape)};
    TRY(add_input(head, builder, "targets", TYPE_F32, shape, &feed.targets, err));
    TRY(add_input(head, builder, "weight", TYPE_F32, (Shape){1, 1, 1}, &feed.weight, err));

    ModelLoss loss = {.scale = head->weight, .whole_move = is_policy && !part};
    snprintf(loss.name, sizeof loss.name, "%s%s%s", head->name, part ? "_" : "", part ? part : "");
    const NodeSpec spec = {
        .op = kind,
        .in = {x, feed.targets, feed.weight},
        .scale = head->weight,
        .smoothing = is_policy ? builder->options.label_smoothing : 0,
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
