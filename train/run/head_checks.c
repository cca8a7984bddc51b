#include "train/run/head_checks.h"

#include <stdlib.h>

#include "base/log.h"
#include "chess/fen.h"
#include "train/data/targets.h"

/* Sets `mark` on the head's input and on every node that it depends on. */
static void mark_sources(const Model *model, int head, uint8_t mark, uint8_t *marks) {
    const NodeId input = model_head_input(model, head);
    marks[input] |= mark;
    for (NodeId id = input; id > 0; id--)
        for (int i = 0; marks[id] & mark && i < NODE_MAX_INPUTS; i++)
            marks[graph_node(model_graph(model), id)->spec.in[i]] |= mark;
}

static size_t mark_count(const Model *model) {
    return (size_t)graph_node_count(model_graph(model)) + 1;
}

static unsigned labels_of(const Model *model, int head) {
    return targets_of_head(&(ModelHead){model, head}).labels;
}

static int ascending(const void *a, const void *b) {
    return *(const int16_t *)a - *(const int16_t *)b;
}

/* Indices are summed by an embedding, which forgets their order. */
static bool rows_differ(const Graph *graph, Batch *batch, NodeId input) {
    const Node *node = graph_node(graph, input);
    const size_t count = shape_count(node->shape), summed = (size_t)node->shape.c;
    for (int row = 0; row < 2 && node->spec.type == TYPE_I16; row++)
        for (size_t at = 0; at < count; at += summed)
            qsort((int16_t *)batch_input(batch, input, row) + at, summed, sizeof(int16_t),
                  ascending);
    return memcmp(batch_input(batch, input, 0), batch_input(batch, input, 1),
                  count * type_bytes(node->spec.type)) != 0;
}

static Status check_sees_the_board(const Model *model, int head, Batch *mirrored, Error *err) {
    const Graph *graph = model_graph(model);
    uint8_t *feeds = calloc(mark_count(model), 1);
    if (!feeds) return error_no_memory(err);
    mark_sources(model, head, 1, feeds);
    bool differs = false;
    for (NodeId id = 1; id <= graph_node_count(graph); id++)
        if (feeds[id] && graph_node(graph, id)->spec.op == OP_INPUT)
            differs |= rows_differ(graph, mirrored, id);
    free(feeds);
    if (differs) return OK;
    return error_set(err, ERR_FORMAT,
                     "[head %s] cannot tell left from right, so it cannot learn moves: its inputs, "
                     "like sparse ones, are the same for a position and its mirror image. Feed it "
                     "from planes or tokens",
                     model_head_name(model, head));
}

static Status encode_mirror_images(const Model *model, Batch *batch, Error *err) {
    static const char *const fens[] = {"r5k1/1q3pp1/2n1b3/8/3P4/2N1B3/1Q3PP1/R5K1 w - - 0 30",
                                       "1k5r/1pp3q1/3b1n2/8/4P3/3B1N2/1PP3Q1/1K5R w - - 0 30"};
    for (int row = 0; row < 2; row++) {
        Board board;
        Sample sample;
        TRY(fen_parse(fens[row], &board, err));
        sample_from_board(&sample, &board);
        model_encode(model, &sample, (EncodeOptions){0}, batch, row);
    }
    return OK;
}

Status check_heads_see_the_board(const Model *model, Error *err) {
    Batch *batch;
    TRY(batch_create(model_graph(model), 2, &batch, err));
    Status status = encode_mirror_images(model, batch, err);
    for (int head = 0; status == OK && head < model_head_count(model); head++)
        if (labels_of(model, head) & (LABEL_MOVE | LABEL_BEST | LABEL_VISITS))
            status = check_sees_the_board(model, head, batch, err);
    batch_free(batch);
    return status;
}

enum { FEEDS_TRAINED = 1, FEEDS_IDLE = 2 };

static void mark_idle(const Model *model, int head, uint8_t *marks) {
    for (size_t id = 0; id < mark_count(model); id++) marks[id] &= FEEDS_TRAINED;
    mark_sources(model, head, FEEDS_IDLE, marks);
}

/* The weights that are the head's alone must all have been taken. If it has none, all must. */
static bool has_its_weights(const Model *model, int head, const bool *is_taken, uint8_t *marks) {
    const Graph *graph = model_graph(model);
    mark_idle(model, head, marks);
    bool has_own = false, own_taken = true, all_taken = true;
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const uint8_t mark = marks[graph_param(graph, id)->node];
        has_own |= mark == FEEDS_IDLE;
        own_taken &= is_taken[id] || mark != FEEDS_IDLE;
        all_taken &= is_taken[id] || !(mark & FEEDS_IDLE);
    }
    return has_own ? own_taken : all_taken;
}

static Status refuse_random_head(const Model *model, int head, Error *err) {
    const unsigned labels = labels_of(model, head);
    Buffer needs = {0};
    targets_describe(labels, &needs);
    error_set(err, ERR_FORMAT,
              "[head %s] would stay random: no training position has %s. Add data that has, "
              "freeze the head as a trained net has it (--init-from), %sor use a config without "
              "that head",
              model_head_name(model, head), buffer_text(&needs),
              labels & LABEL_MOVE ? "learn it from a --teacher, " : "");
    buffer_free(&needs);
    return ERR_FORMAT;
}

static bool is_all_frozen(const Model *model, int head, uint8_t *marks) {
    const Graph *graph = model_graph(model);
    mark_idle(model, head, marks);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        if (param_is_trained(param) && marks[param->node] & FEEDS_IDLE) return false;
    }
    return true;
}

/* Lists the outermost nodes that hold the head's weights, as --freeze takes them. */
static void list_sources(const Model *model, int head, uint8_t *marks, Buffer *out) {
    const Graph *graph = model_graph(model);
    const char *last = "";
    mark_idle(model, head, marks);
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        const char *name = node->spec.name;
        const size_t length = strcspn(name, ".");
        if (!node->params[0] || !(marks[id] & FEEDS_IDLE) || strncmp(name, last, length + 1) == 0)
            continue;
        buffer_printf(out, "%s%.*s", *last ? "," : "", (int)length, name);
        last = name;
    }
}

/* The other heads' gradients and weight decay would move its weights, with no loss to show it. */
static Status refuse_drifting_head(const Model *model, int head, uint8_t *marks, Error *err) {
    Buffer needs = {0}, nodes = {0};
    targets_describe(labels_of(model, head), &needs);
    list_sources(model, head, marks, &nodes);
    error_set(err, ERR_FORMAT,
              "[head %s] would forget what it knows: no training position has %s. Add data that "
              "has, give the head up with --set head.%s.training_only=yes, or keep it as it is "
              "with --freeze %s",
              model_head_name(model, head), buffer_text(&needs), model_head_name(model, head),
              buffer_text(&nodes));
    buffer_free(&needs);
    buffer_free(&nodes);
    return ERR_FORMAT;
}

static Status check_with_marks(const Model *model, const RunData *data, bool has_teacher,
                               const bool *is_taken, uint8_t *marks, Error *err) {
    bool is_trained[MODEL_MAX_LOSSES] = {false};
    for (int head = 0; head < model_head_count(model); head++) {
        is_trained[head] = has_teacher && labels_of(model, head) & LABEL_VISITS;
        if (!is_trained[head]) TRY(run_data_trains_head(data, model, head, &is_trained[head], err));
        if (is_trained[head]) mark_sources(model, head, FEEDS_TRAINED, marks);
    }
    for (int head = 0; head < model_head_count(model); head++) {
        if (is_all_frozen(model, head, marks) && !has_its_weights(model, head, is_taken, marks))
            return error_set(err, ERR_FORMAT,
                             "[head %s] would stay random: all its weights are frozen. Freeze "
                             "fewer, or take them from a trained net with --init-from",
                             model_head_name(model, head));
        if (is_trained[head]) continue;
        if (!has_its_weights(model, head, is_taken, marks))
            return refuse_random_head(model, head, err);
        if (!is_all_frozen(model, head, marks))
            return refuse_drifting_head(model, head, marks, err);
        log_info("the data has no target for [head %s], which stays as --init-from has it",
                 model_head_name(model, head));
    }
    return OK;
}

Status check_heads_learn(const Model *model, const RunData *data, bool has_teacher,
                         const bool *is_taken, Error *err) {
    uint8_t *marks = calloc(mark_count(model), 1);
    const Status status = marks ? check_with_marks(model, data, has_teacher, is_taken, marks, err)
                                : error_no_memory(err);
    free(marks);
    return status;
}
