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
/* The cores that this process may run on (a batch job's share, not the whole machine). */
int cpu_count(void);
/* The processor's name, or "unknown". */
void cpu_model_name(char *name, size_t capacity);
