/* declared_costs.cpp: the linker sends the back end's calls of profile_end here (--wrap), so that
 * the ledger learns what each launch claims to cost. */
#include "nn/cuda/gpu.h"

namespace emulator {
/* Of ledger.h, which cannot be included beside NVIDIA's headers. */
void declare_cost(const char *name, double bytes, double flops);
} // namespace emulator

void real_profile_end(Gpu &, const Cost &) asm("__real__Z11profile_endR3GpuRK4Cost");
void wrap_profile_end(Gpu &, const Cost &) asm("__wrap__Z11profile_endR3GpuRK4Cost");

void wrap_profile_end(Gpu &gpu, const Cost &cost) {
    emulator::declare_cost(cost.name, cost.bytes, cost.flops);
    real_profile_end(gpu, cost);
}
