#include "model/model.h"

#include <stdlib.h>

#include "model/model_internal.h"
#include "model/nnue.h"

static Status add_head(Model *model, const ConfigSection *section, const Symbols *symbols,
                       Error *err) {
    Head *head = &model->heads[model->head_count++];
    TRY(head_build(head, section, &model->built, symbols, model->by_role, err));
    model->info.uses_context |= head->uses_context;
    if (head->role != HEAD_TRAINING)
        model->order[model->playing_count++] = model->by_role[head->role] = head;
    return OK;
}

static Status add_heads(Model *model, const Symbols *symbols, Error *err) {
    for (size_t i = 0; i < config_section_count(model->config); i++) {
        const ConfigSection *section = config_section_at(model->config, i);
        if (config_section_label(section, "head")) TRY(add_head(model, section, symbols, err));
    }
    for (int i = 0, next = model->playing_count; i < model->head_count; i++)
        if (model->heads[i].role == HEAD_TRAINING) model->order[next++] = &model->heads[i];
    if (model->playing_count > 0) return OK;
    return error_set(err, ERR_FORMAT,
                     "%s: the net needs a head to play with, such as [head policy]",
                     config_origin(model->config));
}

/* A node that no head needs is a slip in some line's inputs, and would be trained for nothing. */
static Status refuse_unused_nodes(const Builder *built, NodeId last, Error *err) {
    bool used[BUILDER_MAX_NODES + 1] = {false};
    for (NodeId id = last; id > 0; id--) {
        const Node *node = graph_node(built->graph, id);
        if (!used[id] && !node->output)
            return error_set(err, ERR_FORMAT, "%s: nothing uses '%s'", built->origins[id].place,
                             node->spec.name);
        for (int i = 0; i < NODE_MAX_INPUTS; i++) used[node->spec.in[i]] = true;
    }
    return OK;
}

static Status build(Model *model, Symbols *symbols, Error *err) {
    Builder *builder = &model->built;
    builder->config = model->config;
    TRY(graph_create(&builder->graph, err));
    TRY(encoder_build(&model->encoder, builder, symbols, err));
    TRY(nnue_read_section(model->config, &(QuantiseSection){0}, err));
    TRY(nodes_build(builder, symbols, err));
    const NodeId last_of_net = graph_node_count(builder->graph);
    model->info.flops_per_position = (int64_t)graph_flops(builder->graph);
    TRY(add_heads(model, symbols, err));
    TRY(refuse_unused_nodes(builder, last_of_net, err));
    model->info.parameters = (int64_t)graph_trainable_count(builder->graph);
    const Head *policy = model->by_role[HEAD_POLICY];
    model->info.has_policy = policy != NULL;
    model->info.prefers_visits =
        policy && policy->source_count > 1 && policy->sources[0] == TARGET_VISITS;
    model->reads_board = model->encoder.reads_board;
    for (int i = 0; i < model->head_count; i++)
        model->reads_board |= model->heads[i].type->targets != &targets_wdl;
    model->info.has_value = model->by_role[HEAD_VALUE] != NULL;
    model->info.uses_ratings = model->encoder.needs & NEEDS_RATINGS;
    model->info.uses_clocks = model->encoder.needs & NEEDS_CLOCKS;
    model->info.uses_context |= model->encoder.needs & (NEEDS_HISTORY | NEEDS_CLOCKS);
    return OK;
}

Status model_create(const Config *config, ModelOptions options, Model **out, Error *err) {
    *out = NULL;
    Model *model = calloc(1, sizeof *model);
    if (!model) return error_no_memory(err);
    model->built.options = options;
    Symbols symbols = {0};
    Status status = config_copy(config, &model->config, err);
    if (status == OK) status = build(model, &symbols, err);
    free(symbols.items);
    if (status == OK)
        *out = model;
    else
        model_free(model);
    return status;
}

void model_free(Model *model) {
    if (!model) return;
    graph_free(model->built.graph);
    text_pool_free(&model->built.pool);
    config_free(model->config);
    free(model);
}

const ModelInfo *model_info(const Model *model) { return &model->info; }
const Config *model_config(const Model *model) { return model->config; }
const Graph *model_graph(const Model *model) { return model->built.graph; }
const FeatureSet *model_features(const Model *model) { return &model->encoder.features; }
Graph *model_graph_to_freeze(Model *model) { return model->built.graph; }
int model_loss_count(const Model *model) { return model->built.loss_count; }
const ModelLoss *model_loss(const Model *model, int index) { return &model->built.losses[index]; }
int model_head_count(const Model *model) { return model->playing_count; }
int model_all_head_count(const Model *model) { return model->head_count; }
const char *model_head_name(const Model *model, int head) { return model->order[head]->name; }
NodeId model_head_input(const Model *model, int head) { return model->order[head]->input; }
