# shellcheck shell=bash
# Puts the kernels that nvcc compiled under every program's --device cuda.
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"
export PLYKILN_CUDA_LIBRARY=$ROOT/build/release/cuda-ptx/libplykiln-cuda.so

need_ptx() { [[ -f $PLYKILN_CUDA_LIBRARY ]] || skip "there is no nvcc to compile the kernels"; }

make_shards() { plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --val-fraction 0 -o shards "$@"; }

# Sets `net` to the arguments that name a shipped config and make it small.
narrow() {
    local settings setting
    read -ra settings < <(grep -E "^$1( |$)" "$ROOT/tests/model/narrowed.txt")
    net=("$1")
    for setting in "${settings[@]:1}"; do net+=(--set "$setting"); done
}
