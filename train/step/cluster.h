/* cluster.h: the ranks of a job. Without a launcher there is one, and every call here is free.
 * All ranks must make the same calls in the same order, from the main thread. */
#pragma once
#include "base/error.h"
#include "train/step/mpi_plugin.h"

typedef struct {
    RankPlace place;
    const MpiPlugin *mpi; /* NULL when running alone. */
    int cores;
} Cluster;

static const Cluster CLUSTER_ALONE = {.place = {.ranks = 1, .local_ranks = 1}};

/* Starts MPI if mpirun or srun launched more than one process. */
MUST_CHECK Status cluster_join(Cluster *cluster, Error *err);
void cluster_leave(Cluster *cluster);

/* Rank 0, which alone writes files and prints. */
static inline bool cluster_leads(const Cluster *cluster) { return cluster->place.rank == 0; }
/* This rank's share of the cores that the job has on this machine. */
int cluster_default_threads(const Cluster *cluster);

void cluster_sum(const Cluster *cluster, double *values, size_t count);
void cluster_sum_floats(const Cluster *cluster, float *values, size_t count);
/* Gives every rank the leader's bytes. */
void cluster_share(const Cluster *cluster, void *bytes, size_t size);
/* OK if every rank's status is. Otherwise all ranks get the failure of the first one that failed,
 * so that none is left waiting for another. */
MUST_CHECK Status cluster_agree(const Cluster *cluster, Status status, Error *err);
