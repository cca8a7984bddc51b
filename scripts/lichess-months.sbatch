#!/usr/bin/env bash
# Converts several Lichess months side by side under SLURM, then merges them. From the project's root:
#
#     export MONTHS="2025-09 2025-10 2025-11" OUT=$SCRATCH/lichess
#     job=$(sbatch --parsable --array=0-2%2 scripts/lichess-months.sbatch --min-elo 2000)
#     sbatch --dependency="afterok:$job" scripts/lichess-months.sbatch --dedupe --dedupe-memory 768
#
# A task of the array converts one month into $OUT/MONTH, unless that is already done. Outside an
# array the job merges the months into $OUT/all. Arguments go to plykiln-pgn2bin. The %2 keeps to
# two downloads at a time, as Lichess serves them for free.
# With an installed plykiln, set PLYKILN_SCRIPTS to PREFIX/share/plykiln/scripts.
#SBATCH --job-name=lichess-months
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=6:00:00
#SBATCH --requeue
set -euo pipefail

read -ra months <<<"${MONTHS:?set MONTHS to a list such as \"2025-10 2025-11\"}"
: "${OUT:?set OUT to the folder for the data sets}"
PATH=${PLYKILN_BIN:-$PWD/bin}:$PATH

if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    exec plykiln-pgn2bin merge "${months[@]/#/$OUT/}" -o "$OUT/all" "$@"
fi
month=${months[SLURM_ARRAY_TASK_ID]:?the array has more tasks than MONTHS has months}
if [[ -f $OUT/$month/manifest.json ]]; then
    echo "$OUT/$month is already done"
else
    "${PLYKILN_SCRIPTS:-scripts}/lichess-month" "$month" --force -o "$OUT/$month" "$@"
fi
