/* cpu.h: what this processor can run, decided at run time so that one build serves every machine.
 */
#pragma once
#include <stddef.h>

typedef enum {
    CPU_PORTABLE,
    CPU_AVX2,   /* With FMA, BMI1 and BMI2: what *_avx2.c files are compiled for. */
    CPU_AVX512, /* F, BW, DQ and VL as well: *_avx512.c files. */
} CpuLevel;

/* The highest level that the hardware runs. */
CpuLevel cpu_hardware_level(void);
/* The level to use: the hardware's, lowered by PLYKILN_CPU=portable|avx2|avx512. */
CpuLevel cpu_level(void);
const char *cpu_level_name(CpuLevel level);
/* The cores that this process may keep busy: a container's or a batch job's, not the machine's. */
int cpu_count(void);

enum { CPU_MAX_CORES = 2048 };
typedef struct {
    int of_core[CPU_MAX_CORES]; /* How many processes may run there. */
} CoreUsers;

/* Counts this process alone. */
void cpu_allowed(CoreUsers *mine);
/* cpu_count() for one of several processes. `all` is the sum of theirs, and `quota` is this one's
 * part of the CPU quota. */
int cpu_share(const CoreUsers *mine, const CoreUsers *all, double quota);

/* The processor's name, or "unknown". */
void cpu_model_name(char *name, size_t capacity);
