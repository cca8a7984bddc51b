#!/usr/bin/env bash
# Trains under SLURM, one rank a GPU, and requeues itself until the run has finished:
#
#     sbatch --nodes=2 scripts/train.sbatch configs/resnet-20x256.ini --data shards --out run
#
# The arguments are plykiln-train's. Options given to sbatch override those below.
# PLYKILN_BIN names the folder of the programs (default: bin, where sbatch was run, or else PATH).
#
#SBATCH --job-name=plykiln-train
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
PATH=${PLYKILN_BIN:-$PWD/bin}:$PATH

# Only the first start may discard an old run, or each requeue would discard this one.
arguments=()
for argument; do
    [[ $argument == --force && ${SLURM_RESTART_COUNT:-0} != 0 ]] || arguments+=("$argument")
done

# Open MPI is started through PMIx. A site without that keeps its default, and SLURM_MPI_TYPE wins.
mpi=()
[[ ${SLURM_MPI_TYPE:-} || $(srun --mpi=list 2>&1) != *[[:space:]]pmix* ]] || mpi=(--mpi=pmix)

# Five minutes before the time limit the ranks get SIGUSR1, save, and exit with 0. A failure ends
# this script here, so that a broken run is not requeued for ever.
summary=$(srun "${mpi[@]}" --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    plykiln-train "${arguments[@]}" --json)
echo "$summary"

if [[ $summary == *'"finished": false'* ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
