#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"

static const char *const level_names[] = {"portable", "avx2", "avx512", NULL};

CpuLevel cpu_hardware_level(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return CPU_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return CPU_AVX2;
    return CPU_AVX512;
#else
    return CPU_PORTABLE;
#endif
}

CpuLevel cpu_level(void) {
    const CpuLevel hardware = cpu_hardware_level();
    const char *wanted = getenv("PLYKILN_CPU");
    const int level = wanted ? parse_choice(wanted, level_names) : -1;
    return level >= 0 && level < (int)hardware ? (CpuLevel)level : hardware;
}

const char *cpu_level_name(CpuLevel level) { return level_names[level]; }

int cpu_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

void cpu_model_name(char *name, size_t capacity) {
    snprintf(name, capacity, "unknown");
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info) return;
    char line[256];
    while (fgets(line, sizeof line, info)) {
        const char *value = strstr(line, ": ");
        if (!value || strncmp(line, "model name", strlen("model name")) != 0) continue;
        snprintf(name, capacity, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
        break;
    }
    fclose(info);
}
