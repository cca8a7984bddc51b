#!/usr/bin/env bash
# What can be checked of the real build without a GPU.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

LIBRARY=$ROOT/bin/libplykiln-cuda.so

need_nvcc_build() { [[ -f $LIBRARY ]] || skip "the CUDA back end was not built"; }

test_no_kernel_spills_registers_or_uses_a_stack() {
    need_nvcc_build
    grep -rh --include='*.cu.log' 'bytes stack frame' "$ROOT/build/cuda/lib" | sort -u | xargs >frames
    assert_equal "$(cat frames)" "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
}

test_the_sanitizers_filter_takes_in_every_kernel() {
    need_nvcc_build
    grep -oP 'kns=\K\w+' "$ROOT/scripts/gpu-check.d/stages.sh" >filter
    grep -rh --include='*.cu.log' 'Compiling entry function' "$ROOT/build/cuda/lib" >kernels
    assert_equal "$(grep -vFf filter kernels || true)" "" "kernels that racecheck would skip"
}

test_an_old_nvcc_leaves_the_back_end_out() {
    printf '#!/bin/sh\necho sm_75 sm_80 sm_86\n' >nvcc
    chmod +x nvcc
    MAKEFLAGS='' expect_exit 0 make -C "$ROOT" cuda NVCC="$PWD/nvcc"
    assert_contains stdout "CUDA 11.8 or later, so the CUDA back end is left out"
}

test_it_loads_with_no_gpu_and_says_so() {
    need_nvcc_build
    CUDA_VISIBLE_DEVICES='' expect_error "no usable GPU" plykiln-op-check --device cuda
    grep -qE 'no NVIDIA driver|no CUDA-capable device' stderr || fail "$(cat stderr)"
}

# The back end finds these by name at run time, which the linker cannot check.
test_nvidias_libraries_have_every_function_that_it_looks_up() {
    need_nvcc_build
    local folder library prefix
    folder=$(objdump -p "$LIBRARY" | awk '$1 == "RUNPATH" { print $2 }')
    strings "$LIBRARY" >texts
    for prefix in cublas cublasLt nccl; do
        library=$folder/$(grep -oE "lib$prefix\.so\.[0-9]+$" texts || true)
        [[ -f $library ]] || skip "lib$prefix is not in the toolkit's folder"
        grep -P "^$prefix(?!Lt)[A-Z]\w+$" texts | sort -u >wanted
        [[ $(wc -l <wanted) -ge 6 ]] || fail "too few names found: $(cat wanted)"
        nm -D --defined-only "$library" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u >exported
        assert_equal "$(comm -23 wanted exported)" "" "missing from $library"
    done
}

run_tests
