#include "nn/rounding.h"

#include <assert.h>
#include <string.h>

#include "nn/network_state.h"

void round_to_bf16(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

static void prepare(const Call *call) {
    const Op *op = op_of(call->spec->op);
    if (op->prepare) op->prepare(call);
}

static void forward(const Call *call) {
    op_of(call->spec->op)->forward(call);
    round_to_bf16(call->out.data, tensor_count(call->out));
}

static void backward(const Call *call) {
    round_to_bf16(call->dout, tensor_count(call->out));
    op_of(call->spec->op)->backward(call);
}

void network_round_to_bf16(Network *net) {
    static const Op rounding = {.prepare = prepare, .forward = forward, .backward = backward};
    const Plan *plan = &net->plan;
    assert(plan->be->host_memory && plan->options.unfused);
    for (Task *task = plan->tasks; task < plan->tasks + plan->schedule.count; task++)
        if (task->op->forward && !task->op->loss) task->op = &rounding;
}
