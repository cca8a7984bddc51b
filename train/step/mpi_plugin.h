/* mpi_plugin.h: the few MPI calls that training needs, in a shared object of their own. The program
 * loads it only under a launcher, so it starts fast, and runs on machines without MPI.
 * MPI's default handler ends the job on any fault, which is why these return nothing. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#define MPI_PLUGIN_NAME "libplykiln-mpi.so"
#define MPI_PLUGIN_SYMBOL "plykiln_mpi_plugin"
enum { MPI_PLUGIN_ABI = 2 };

typedef struct {
    int rank, ranks;
    int local_rank, local_ranks; /* Among those on this machine. */
} RankPlace;

typedef struct {
    int abi;
    /* Also sums `counts` over the ranks on this machine. */
    void (*start)(RankPlace *place, int *counts, int count);
    void (*sum_floats)(float *values, size_t count);
    void (*sum_doubles)(double *values, size_t count);
    void (*broadcast)(void *bytes, size_t size, int from_rank);
    void (*finish)(void);
} MpiPlugin;
