/* Runs a network's plan forward and backward. */
#include <assert.h>

#include "nn/network_state.h"

typedef struct {
    Network *net;
    PassKind kind;
    int n;
} Pass;

/* A task's call for one pass, with those of its neighbours, which it points to. */
typedef struct {
    Call own, before, after;
} Calls;

static Call *call_for(const Pass *pass, const Call *planned, Call *call) {
    if (!planned) return NULL;
    *call = *planned;
    call->learning = pass->kind != PASS_FORWARD;
    call->out.n = pass->n;
    for (int i = 0; i < NODE_MAX_INPUTS; i++) call->in[i].n = pass->n;
    return call;
}

static Call *link_calls(const Pass *pass, const Task *task, Calls *calls) {
    Call *call = call_for(pass, &task->call, &calls->own);
    call->before = call_for(pass, task->call.before, &calls->before);
    call->after = call_for(pass, task->call.after, &calls->after);
    return call;
}

static void run_forward(const Pass *pass, const Task *task) {
    Calls calls;
    if (task->op->forward && !task->step.forward_by)
        task->op->forward(link_calls(pass, task, &calls));
}

static void run_backward(const Pass *pass, const Task *task) {
    Calls calls;
    Call *call = link_calls(pass, task, &calls);
    if (task->step.activation_undone) call->epilogue.activation = ACT_NONE;
    if (!task->step.backward_by) task->op->backward(call);
    const Grad dresidual = plan_grad(&pass->net->plan, task->dresidual);
    if (dresidual.data)
        copy_tensor(call->be, tensor_at(call->out, dresidual.data),
                    tensor_at(call->out, call->dout), dresidual.accumulate);
}

/* Hands the gradients [start, *end) to the hook, unless they are too few and more will come. */
static void announce_gradients(Network *net, size_t start, size_t *end) {
    if (start == *end || (start > 0 && *end - start < net->hook.min_count)) return;
    float *gradients = network_memory(net, net->plan.gradients);
    net->hook.ready(net->hook.context, gradients + start, *end - start);
    *end = start;
}

static void run_pass(void *context) {
    const Pass *pass = context;
    Network *net = pass->net;
    const Plan *plan = &net->plan;
    for (int i = 0; i < plan->schedule.count; i++) run_forward(pass, &plan->tasks[i]);
    if (pass->kind == PASS_FORWARD) return;
    size_t unannounced = graph_weight_count(plan->graph);
    for (int i = plan->schedule.count - 1; i >= 0; i--) {
        const Task *task = &plan->tasks[i];
        if (task->runs_backward) run_backward(pass, task);
        if (pass->kind == PASS_ALL_REDUCE) announce_gradients(net, task->unfinished, &unannounced);
    }
    if (pass->kind == PASS_ALL_REDUCE && net->hook.finish) net->hook.finish(net->hook.context);
}

static void run_preparation(void *context) {
    const Plan *plan = context;
    for (int i = 0; i < plan->schedule.count; i++)
        if (plan->tasks[i].op->prepare) plan->tasks[i].op->prepare(&plan->tasks[i].call);
    if (plan->be->kernels.finish_preparing) plan->be->kernels.finish_preparing(plan->be);
}

static void upload_inputs(Network *net, const Batch *batch, int n) {
    const Plan *plan = &net->plan;
    const Device *device = &plan->be->device;
    int count = 0;
    for (int i = 0; i < plan->schedule.count; i++) {
        const Task *task = &plan->tasks[i];
        if (task->op != &op_input) continue;
        const Tensor input = task->call.out;
        net->inputs[count++] = (InputUpload){input.data, batch_input(batch, task->step.node, 0),
                                             tensor_bytes(input) / (size_t)input.n, input.type};
    }
    if (device->upload_inputs && device->upload_inputs(plan->be, net->inputs, count, n)) return;
    for (const InputUpload *input = net->inputs; input < net->inputs + count; input++)
        device->upload(plan->be, input->device, input->host, (size_t)n * input->sample_bytes);
}

static void start_pass(Network *net, const Batch *batch, int n, PassKind kind) {
    assert(n >= 1 && n <= net->plan.options.max_batch && n <= batch_capacity(batch));
    Backend *be = net->plan.be;
    upload_inputs(net, batch, n);
    if (!net->prepared) be->device.run(be, &net->preparation, run_preparation, &net->plan);
    net->prepared = true;
    net->last_batch = n;
    Recording **recording = &net->passes[(size_t)(n - 1) * PASS_COUNT + kind];
    be->device.run(be, recording, run_pass, &(Pass){net, kind, n});
}

void network_forward(Network *net, const Batch *batch, int n) {
    start_pass(net, batch, n, PASS_FORWARD);
}

void network_backprop(Network *net, const Batch *batch, int n, Noise noise, bool all_reduce) {
    assert(net->plan.options.mode == NETWORK_TRAIN);
    Backend *be = net->plan.be;
    be->device.upload(be, network_memory(net, net->plan.noise), &noise, sizeof noise);
    start_pass(net, batch, n, all_reduce && net->hook.ready ? PASS_ALL_REDUCE : PASS_BACKPROP);
}
