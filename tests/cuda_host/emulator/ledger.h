/* ledger.h: with $PLYKILN_STANDIN_LEDGER set to a file, all that the device does is listed there as
 * it happens, a JSON line each. With $PLYKILN_STANDIN_DRY=1 it is listed but not done, so a step of
 * any size takes no time and no memory. */
#pragma once
#include <string>

#include "emulator.h"

namespace emulator {

struct Operation {
    const char *kind;     /* kernel, matmul, memset, copy, upload or download */
    double seen_bytes;    /* Of device memory, as the emulator counts them. 0: not counted. */
    bool fp32 = false;    /* A matmul that the tensor cores cannot do. */
    std::string symbol{}; /* Of a kernel that nvcc compiled. */
    /* As the back end declares them for its profile. */
    std::string name{};
    double bytes = 0, flops = 0;
};

bool is_dry_run();
bool is_keeping_ledger();
cudaError_t enqueue_operation(cudaStream_t stream, Operation operation,
                              std::function<void(Operation &)> work);
/* Of the operation that this thread enqueued last. */
void declare_cost(const char *name, double bytes, double flops);

} // namespace emulator
