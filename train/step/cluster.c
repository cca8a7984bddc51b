#include "train/step/cluster.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/cgroup.h"
#include "base/cpu.h"
#include "base/parse.h"
#include "base/shipped.h"

/* How many processes the launcher says that it started. sbatch alone sets none of these. */
static int64_t launched_ranks(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]);
        int64_t ranks;
        if (text && parse_i64(text, &ranks)) return ranks;
    }
    return 1;
}

static Status load_plugin(const MpiPlugin **plugin, Error *err) {
    Path path;
    if (!shipped_find_plugin(MPI_PLUGIN_NAME, &path))
        return error_set(err, ERR_UNSUPPORTED,
                         "started as several ranks, but built without MPI: install libopenmpi-dev "
                         "and run make again");
    /* Open MPI's own components look for its symbols in the global scope. */
    void *library = dlopen(path.text, RTLD_NOW | RTLD_GLOBAL);
    if (!library) return error_set(err, ERR_UNSUPPORTED, "cannot load MPI: %s", dlerror());
    *plugin = dlsym(library, MPI_PLUGIN_SYMBOL);
    if (!*plugin || (*plugin)->abi != MPI_PLUGIN_ABI)
        return error_set(err, ERR_UNSUPPORTED, "%s is from another build", path.text);
    return OK;
}

Status cluster_join(Cluster *cluster, Error *err) {
    *cluster = CLUSTER_ALONE;
    const int64_t launched = launched_ranks();
    if (launched <= 1) return OK;
    const MpiPlugin *mpi = NULL;
    const Status status = load_plugin(&mpi, err);
    if (status != OK || !mpi) return status;
    CoreUsers mine;
    cpu_allowed(&mine);
    CoreUsers all = mine;
    mpi->start(&cluster->place, all.of_core, CPU_MAX_CORES);
    cluster->cores = cpu_share(&mine, &all, cgroup_limits("").cores / cluster->place.local_ranks);
    cluster->mpi = mpi;
    if (cluster->place.ranks == launched) return OK;
    return error_set(err, ERR_UNSUPPORTED,
                     "%lld processes were launched, but MPI joined %d; give srun the --mpi that "
                     "suits this MPI (srun --mpi=list)",
                     (long long)launched, cluster->place.ranks);
}

void cluster_leave(Cluster *cluster) {
    if (cluster->mpi) cluster->mpi->finish();
    cluster->mpi = NULL;
}

int cluster_default_threads(const Cluster *cluster) {
    return cluster->mpi ? cluster->cores : cpu_count();
}

void cluster_sum(const Cluster *cluster, double *values, size_t count) {
    if (cluster->mpi) cluster->mpi->sum_doubles(values, count);
}

void cluster_sum_floats(const Cluster *cluster, float *values, size_t count) {
    if (cluster->mpi) cluster->mpi->sum_floats(values, count);
}

void cluster_share(const Cluster *cluster, void *bytes, size_t size) {
    if (cluster->mpi) cluster->mpi->broadcast(bytes, size, 0);
}

Status cluster_agree(const Cluster *cluster, Status status, Error *err) {
    if (!cluster->mpi) return status;
    double failures = status != OK;
    cluster_sum(cluster, &failures, 1);
    for (int rank = 0; failures > 0 && rank < cluster->place.ranks; rank++) {
        Status theirs = status;
        cluster->mpi->broadcast(&theirs, sizeof theirs, rank);
        if (theirs == OK) continue;
        cluster->mpi->broadcast(err, sizeof *err, rank);
        return rank == 0 ? theirs : error_prefix(err, theirs, "rank %d", rank);
    }
    return status;
}
