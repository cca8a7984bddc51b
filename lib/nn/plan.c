/* Time runs forward through the steps, from 0 to count - 1, and then back through them. */
#include "nn/plan.h"

#include <stdlib.h>

#include "nn/links.h"

enum { MAX_BATCH = 1 << 20, REGIONS_A_STEP = 5, SHARED_REGIONS = 6 };

static int backward_time(const Plan *plan, int step) { return 2 * plan->schedule.count - 1 - step; }

/* Absent inputs get slot 0, which stays empty. */
static Slot *slot_of(const Plan *plan, NodeId id) {
    return &plan->slots[plan->schedule.storage[id]];
}

/* Of `step`, or `otherwise` if there is none. */
static int index_or(const Plan *plan, const Step *step, int otherwise) {
    return step ? (int)(step - plan->schedule.steps) : otherwise;
}

/* The node whose parameters and settings a step's op takes. */
static const Node *owner_of(const Plan *plan, const Step *step) {
    return graph_node(plan->graph, step->norm ? step->norm : step->node);
}

static ElementType value_type(const Plan *plan, NodeId id) {
    const NodeSpec *spec = &graph_node(plan->graph, id)->spec;
    if (spec->op == OP_INPUT) return spec->type;
    const bool precise = spec->op == OP_SCORES || slot_of(plan, id)->precise;
    return precise ? TYPE_F32 : plan->be->activation_type;
}

/* Before allocation a region that exists has a placeholder address, so that Op.needs can tell. */
static void *locate(const Plan *plan, RegionId region, size_t offset) {
    static max_align_t stand_in;
    char *data = arena_data(&plan->arena, region);
    return data ? data + offset : region ? (void *)&stand_in : NULL;
}

Tensor plan_tensor(const Plan *plan, NodeId id) {
    if (!id) return (Tensor){0};
    const Node *node = graph_node(plan->graph, id);
    return (Tensor){
        .data = locate(plan, slot_of(plan, id)->value, 0),
        .type = value_type(plan, id),
        .n = plan->options.max_batch,
        .h = node->shape.h,
        .w = node->shape.w,
        .c = node->shape.c,
    };
}

Grad plan_grad(const Plan *plan, GradPlan grad) {
    return (Grad){locate(plan, grad.region, 0), grad.accumulate};
}

static void bind_params(const Plan *plan, const Node *node, Call *call) {
    for (int i = 0; i < NODE_MAX_PARAMS && node->params[i]; i++) {
        const Param *param = graph_param(plan->graph, node->params[i]);
        const size_t offset = param->offset * sizeof(float);
        call->params[i] = locate(plan, plan->weights, offset);
        if (param_is_trained(param)) call->dparams[i] = locate(plan, plan->gradients, offset);
        const size_t cast_offset = param->offset * type_bytes(plan->be->activation_type);
        call->params_cast[i] =
            plan->weights_cast ? locate(plan, plan->weights_cast, cast_offset) : call->params[i];
        if (i == 0) call->frozen = param->frozen;
    }
}

static Dropout dropout_of(const Plan *plan, const Step *step) {
    const NodeId id = step->dropout ? step->dropout : step->node;
    const NodeSpec *spec = &graph_node(plan->graph, id)->spec;
    if (spec->op != OP_DROPOUT) return (Dropout){0};
    return (Dropout){spec->rate, (uint32_t)id, locate(plan, plan->noise, 0)};
}

static void bind_bias_sum(const Plan *plan, const Step *step, Call *call) {
    if (!plan->be->kernels.activation_sums_bias) return;
    if (step->bias_summed_by) call->dparams[BIAS_PARAM] = NULL;
    if (!step->sums_bias_of) return;
    Call matmul = {0};
    bind_params(plan, graph_node(plan->graph, step->sums_bias_of), &matmul);
    call->dinput_bias = matmul.dparams[BIAS_PARAM];
}

static const Call *call_of(const Plan *plan, const Step *step) {
    return step ? &plan->tasks[index_or(plan, step, 0)].call : NULL;
}

static void bind(const Plan *plan, Task *task) {
    const Step *step = &task->step;
    const Node *node = graph_node(plan->graph, step->node);
    Call *call = &task->call;
    *call = (Call){
        .be = plan->be,
        .spec = &owner_of(plan, step)->spec,
        .out = plan_tensor(plan, step->result),
        .dout = locate(plan, slot_of(plan, step->result)->grad, 0),
        .epilogue = {plan_tensor(plan, step->residual).data, step->activation},
        .workspace = {locate(plan, task->state, 0), locate(plan, plan->scratch, 0),
                      plan->options.max_batch, plan->options.mode == NETWORK_TRAIN},
        .dropout = dropout_of(plan, step),
        .totals = locate(plan, plan->totals, (size_t)step->node * sizeof(LossTotals)),
        .objective = locate(plan, plan->gradients, 0),
        .before = call_of(plan, step->before),
        .after = call_of(plan, step->after),
        .input_activation = step->input_activation,
        .pooled = plan_tensor(plan, step->pooled).data,
        .dpooled = locate(plan, slot_of(plan, step->pooled)->grad, 0),
    };
    for (int i = 0; i < NODE_MAX_INPUTS; i++) {
        call->in[i] = plan_tensor(plan, node->spec.in[i]);
        call->din[i] = plan_grad(plan, task->din[i]);
    }
    bind_params(plan, owner_of(plan, step), call);
    bind_bias_sum(plan, step, call);
}

static void plan_shared_regions(Plan *plan) {
    const size_t weights = graph_weight_count(plan->graph);
    const ElementType type = plan->be->activation_type;
    plan->weights = arena_add_lasting(&plan->arena, weights * sizeof(float));
    if (type != TYPE_F32)
        plan->weights_cast = arena_add_lasting(&plan->arena, weights * type_bytes(type));
    if (plan->options.mode == NETWORK_TRAIN)
        plan->gradients = arena_add_lasting(&plan->arena, weights * sizeof(float));
    plan->totals = arena_add_lasting(&plan->arena, ((size_t)graph_node_count(plan->graph) + 1) *
                                                       sizeof(LossTotals));
    plan->noise = arena_add_lasting(&plan->arena, sizeof(Noise));
}

static void keep_value(Plan *plan, NodeId id, int time) {
    arena_keep_until(&plan->arena, slot_of(plan, id)->value, time);
}

static Status plan_forward(Plan *plan, int time, Error *err) {
    const Step *step = &plan->tasks[time].step;
    const Node *node = graph_node(plan->graph, step->node);
    const Tensor result = plan_tensor(plan, step->result);
    if (tensor_count(result) > INT32_MAX)
        return error_set(
            err, ERR_LIMIT,
            "node '%s' would hold %zu elements, and the limit is %d; use a smaller batch",
            node->spec.name, tensor_count(result), INT32_MAX);
    const int run = index_or(plan, step->forward_by, time), last = MAX(time, run);
    const ParamId weight = owner_of(plan, step)->params[0];
    Slot *slot = slot_of(plan, step->result);
    slot->value = node->spec.op == OP_INPUT
                      ? arena_add_lasting(&plan->arena, tensor_bytes(result))
                      : arena_add(&plan->arena, tensor_bytes(result), MIN(time, run), last);
    slot->wants_grad = slot_of(plan, step->residual)->wants_grad ||
                       (weight && !graph_param(plan->graph, weight)->frozen);
    keep_value(plan, step->residual, last);
    for (int i = 0; i < NODE_MAX_INPUTS; i++) {
        keep_value(plan, node->spec.in[i], last);
        slot->wants_grad |= slot_of(plan, node->spec.in[i])->wants_grad;
    }
    if (step->after && step->after->pooled) {
        const size_t bytes = tensor_bytes(plan_tensor(plan, step->after->pooled));
        *slot_of(plan, step->after->pooled) =
            (Slot){.value = arena_add(&plan->arena, bytes, time, time), .wants_grad = true};
    }
    return OK;
}

/* The first step to send a gradient to a node overwrites, so nothing has to be cleared. */
static GradPlan send_gradient(Plan *plan, NodeId id, int first, int last) {
    Slot *slot = slot_of(plan, id);
    if (!slot->wants_grad) return (GradPlan){0};
    if (slot->grad) return (GradPlan){slot->grad, true};
    slot->grad = arena_add(&plan->arena, tensor_bytes(plan_tensor(plan, id)), first, last);
    return (GradPlan){slot->grad, false};
}

/* What the convolution before it reads of a split norm, at `time`. */
static void keep_split_norm(Plan *plan, const Step *norm, int time) {
    const NodeSpec *spec = &graph_node(plan->graph, norm->node)->spec;
    for (int i = 0; i < NODE_MAX_INPUTS; i++) keep_value(plan, spec->in[i], time);
    arena_keep_until(&plan->arena, slot_of(plan, norm->result)->grad, time);
    arena_keep_until(&plan->arena, slot_of(plan, norm->pooled)->grad, time);
}

static void plan_backward(Plan *plan, int index) {
    Task *task = &plan->tasks[index];
    const Step *step = &task->step;
    const NodeSpec *spec = &graph_node(plan->graph, step->node)->spec;
    const RegionId dy = slot_of(plan, step->result)->grad;
    const int time = backward_time(plan, index);
    const int run = backward_time(plan, index_or(plan, step->backward_by, index));
    task->runs_backward = dy || task->op->loss;
    if (!task->runs_backward) return;

    const Saves saves = task->op->saves ? task->op->saves(spec) : SAVES_NOTHING;
    arena_keep_until(&plan->arena, dy, time);
    if (saves & SAVES_OUTPUT || step->activation != ACT_NONE) keep_value(plan, step->result, time);
    for (int i = 0; i < NODE_MAX_INPUTS; i++) {
        if (saves & SAVES_INPUTS) keep_value(plan, spec->in[i], time);
        task->din[i] = send_gradient(plan, spec->in[i], run, time);
    }
    if (step->after && step->after->norm) keep_split_norm(plan, step->after, time);
    Slot *residual = slot_of(plan, step->residual);
    if (residual->wants_grad && !residual->grad)
        residual->grad = dy;
    else
        task->dresidual = send_gradient(plan, step->residual, time, time);
}

static size_t end_of_params(const Plan *plan, const Step *step) {
    const Node *node = owner_of(plan, step);
    size_t end = 0;
    for (int slot = 0; slot < NODE_MAX_PARAMS && node->params[slot]; slot++) {
        const Param *param = graph_param(plan->graph, node->params[slot]);
        end = MAX(end, param->offset + whole_weight_blocks(param->count));
    }
    return end;
}

static void plan_gradient_order(Plan *plan) {
    size_t unfinished = 0;
    for (int i = 0; i < plan->schedule.count; i++) {
        const Step *step = &plan->tasks[i].step;
        plan->tasks[i].unfinished = unfinished;
        /* Every loss adds to the objective, in the first block. */
        if (unfinished < WEIGHT_BLOCK) unfinished = WEIGHT_BLOCK;
        unfinished = MAX(unfinished, end_of_params(plan, step));
        if (step->after) unfinished = MAX(unfinished, end_of_params(plan, step->after));
    }
}

static void plan_workspaces(Plan *plan) {
    size_t scratch_bytes = 0;
    for (int i = 0; i < plan->schedule.count; i++) bind(plan, &plan->tasks[i]);
    for (int i = 0; i < plan->schedule.count; i++) {
        Task *task = &plan->tasks[i];
        if (!task->op->needs) continue;
        const WorkspaceSize size = task->op->needs(&task->call);
        task->state = arena_add_lasting(&plan->arena, size.state_bytes);
        if (scratch_bytes < size.scratch_bytes) scratch_bytes = size.scratch_bytes;
    }
    plan->scratch = arena_add_lasting(&plan->arena, scratch_bytes);
}

static bool reads_f32(const Plan *plan, const Step *step) {
    const NodeSpec *spec = &graph_node(plan->graph, step->node)->spec;
    return op_of(spec->op)->loss || (spec->op == OP_SCORES && spec->pair_width == 0) ||
           (spec->op == OP_SLICE && slot_of(plan, step->result)->precise);
}

/* A head's last layer stays in fp32, where its result is a vector or a few maps. bf16 would leave
 * a value steps of 12 centipawns. Going back finds the values whose readers could all take that,
 * and going forward those of them that are made so. */
static void plan_precision(Plan *plan) {
    enum { MAX_MAPS = 4 };
    const Step *steps = plan->schedule.steps;
    for (int i = 0; i < plan->schedule.count; i++) slot_of(plan, steps[i].result)->precise = true;
    for (int i = plan->schedule.count - 1; i >= 0; i--) {
        const NodeSpec *spec = &graph_node(plan->graph, steps[i].node)->spec;
        slot_of(plan, steps[i].residual)->precise = false;
        for (int k = 0; k < NODE_MAX_INPUTS; k++)
            slot_of(plan, spec->in[k])->precise &= reads_f32(plan, &steps[i]);
    }
    for (int i = 0; i < plan->schedule.count; i++) {
        const Node *node = graph_node(plan->graph, steps[i].node);
        const OpKind op = node->spec.op;
        const bool small = shape_positions(node->shape) == 1 || node->shape.c <= MAX_MAPS;
        slot_of(plan, steps[i].result)->precise &=
            op == OP_SLICE
                ? slot_of(plan, node->spec.in[0])->precise
                : (op == OP_LINEAR || op == OP_BUCKET_LINEAR) && small && !steps[i].residual;
    }
}

static Status plan_steps(Plan *plan, Error *err) {
    const int count = plan->schedule.count;
    plan_shared_regions(plan);
    plan_precision(plan);
    for (int i = 0; i < count; i++) {
        const Step step = plan->schedule.steps[i];
        const Op *op = op_of(graph_node(plan->graph, step.node)->spec.op);
        plan->tasks[i] = (Task){.step = step, .op = step.norm ? &op_split_norm : op};
        TRY(plan_forward(plan, i, err));
    }
    for (NodeId id = 1; id <= graph_node_count(plan->graph); id++)
        if (graph_node(plan->graph, id)->output) keep_value(plan, id, TIME_END);
    for (int i = count - 1; plan->options.mode == NETWORK_TRAIN && i >= 0; i--)
        plan_backward(plan, i);
    plan_gradient_order(plan);
    plan_workspaces(plan);
    return arena_place(&plan->arena, err);
}

Status plan_build(Plan *plan, Backend *be, const Graph *graph, const NetworkOptions *options,
                  Error *err) {
    *plan = (Plan){.be = be, .graph = graph, .options = *options};
    TRY(check_range("the batch size", options->max_batch, 1, MAX_BATCH, err));
    TRY(schedule_build(graph, options, &plan->schedule, err));
    if (be->kernels.shares_work && !options->unfused)
        TRY(schedule_link(&plan->schedule, graph, options->mode == NETWORK_TRAIN, err));
    TRY(arena_init(&plan->arena, REGIONS_A_STEP * plan->schedule.count + SHARED_REGIONS, err));
    plan->tasks = calloc((size_t)plan->schedule.count + 1, sizeof(Task));
    plan->slots = calloc((size_t)graph_node_count(graph) + 1, sizeof(Slot));
    if (!plan->tasks || !plan->slots) return error_no_memory(err);
    return plan_steps(plan, err);
}

Status plan_allocate(Plan *plan, Error *err) {
    TRY(arena_allocate(&plan->arena, plan->be, plan->options.separate_buffers, err));
    for (int i = 0; i < plan->schedule.count; i++) bind(plan, &plan->tasks[i]);
    return OK;
}

void plan_free(Plan *plan) {
    if (plan->be) arena_free(&plan->arena, plan->be);
    schedule_free(&plan->schedule);
    free(plan->tasks);
    free(plan->slots);
}
