#include "nn/cpu/tuned.h"

#include <string.h>

#include "base/cpu.h"
#include "base/macros.h"
#include "nn/cpu/by_sample.h"

#ifdef __x86_64__
/* The two compilations of simd/install.c. */
void cpu_avx2_install(Kernels *table);
void cpu_avx512_install(Kernels *table);

static const struct {
    CpuLevel level;
    void (*install)(Kernels *table);
} builds[] = {{CPU_AVX2, cpu_avx2_install}, {CPU_AVX512, cpu_avx512_install}};

bool tuned_install(Backend *be, const char *isa) {
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        const char *name = cpu_level_name(builds[i].level);
        if (strcmp(isa, name) != 0 || builds[i].level > cpu_hardware_level()) continue;
        builds[i].install(&be->kernels);
        by_sample_install(&be->kernels);
        be->name = name;
        return true;
    }
    return false;
}
#else
bool tuned_install(Backend *be, const char *isa) {
    (void)be;
    (void)isa;
    return false;
}
#endif
