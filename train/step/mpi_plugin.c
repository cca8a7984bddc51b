#include "train/step/mpi_plugin.h"

/* train/build.mk defines this for the shared object alone. */
#ifdef BUILDING_MPI_PLUGIN
#include <mpi.h>

#include "base/macros.h"

enum { MAX_MESSAGE_ITEMS = 1 << 27 }; /* MPI counts are ints. */

static void start(RankPlace *place, int *counts, int count) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place->ranks);
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place->local_rank);
    MPI_Comm_size(machine, &place->local_ranks);
    MPI_Allreduce(MPI_IN_PLACE, counts, count, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);
}

static int next_count(size_t done, size_t count) {
    return (int)MIN(count - done, MAX_MESSAGE_ITEMS);
}

static void sum_floats(float *values, size_t count) {
    for (size_t at = 0; at < count; at += MAX_MESSAGE_ITEMS)
        MPI_Allreduce(MPI_IN_PLACE, values + at, next_count(at, count), MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
}

static void sum_doubles(double *values, size_t count) {
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(void *bytes, size_t size, int from_rank) {
    for (size_t at = 0; at < size; at += MAX_MESSAGE_ITEMS)
        MPI_Bcast((char *)bytes + at, next_count(at, size), MPI_BYTE, from_rank, MPI_COMM_WORLD);
}

static void finish(void) { MPI_Finalize(); }

const MpiPlugin plykiln_mpi_plugin = {
    .abi = MPI_PLUGIN_ABI,
    .start = start,
    .sum_floats = sum_floats,
    .sum_doubles = sum_doubles,
    .broadcast = broadcast,
    .finish = finish,
};
#endif
