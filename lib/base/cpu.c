#include "base/cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/macros.h"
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

void cpu_allowed(CoreUsers *mine) {
    cpu_set_t allowed[CPU_MAX_CORES / CPU_SETSIZE];
    const bool is_known = sched_getaffinity(0, sizeof allowed, allowed) == 0;
    const long online = is_known ? 0 : sysconf(_SC_NPROCESSORS_ONLN);
    for (int core = 0; core < CPU_MAX_CORES; core++)
        mine->of_core[core] = is_known ? CPU_ISSET_S(core, sizeof allowed, allowed) : core < online;
}

/* Rounded down, since threads that wait for one another all stall when one is throttled. */
int cpu_share(const CoreUsers *mine, const CoreUsers *all, double quota) {
    double cores = 0;
    for (int core = 0; core < CPU_MAX_CORES; core++)
        if (mine->of_core[core]) cores += 1.0 / all->of_core[core];
    return (int)MAX(MIN(cores, quota) + 1e-6, 1);
}

int cpu_count(void) {
    CoreUsers mine;
    cpu_allowed(&mine);
    return cpu_share(&mine, &mine, cgroup_limits("").cores);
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
