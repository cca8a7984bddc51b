#!/usr/bin/env bash
# Every op case on the host build of the CUDA back end, against the portable kernels.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# op_check VARIANT ARGUMENT...: leaves its JSON in the file stdout.
op_check() {
    local build=$ROOT/build/$1 program=plykiln-op-check
    [[ $1 == release ]] || program=$build/bin/plykiln-op-check
    PLYKILN_CUDA_LIBRARY=$build/libplykiln-cuda-host.so expect_exit 0 "$program" --device cuda --json "${@:2}"
    assert_json stdout '.passed > 0 and .failed == 0'
}

test_fp32_on_sm_75_agrees_over_ten_steps() {
    PLYKILN_STANDIN_ARCH=75 PLYKILN_STANDIN_ORDER=forward op_check release
    assert_json stdout '.device | endswith("fp32")'
}

# Equal errors mean equal bits. A sum that threads race to add to would be rounded differently in another order.
test_bf16_agrees_and_no_result_depends_on_the_order_of_threads() {
    PLYKILN_STANDIN_ORDER=reverse op_check release --steps 1
    assert_json stdout '.device | endswith("bf16")'
    mv stdout reverse
    PLYKILN_STANDIN_ORDER=random op_check asan --steps 1
    diff <(jq -c '.cases[]' reverse) <(jq -c '.cases[]' stdout)
}

test_whole_nets_agree_with_the_grids_of_a_large_card() {
    PLYKILN_STANDIN_PROCESSORS=132 op_check asan --only net --precision fp32 --steps 1
    PLYKILN_STANDIN_PROCESSORS=132 op_check release --only net --precision bf16
}

test_dropping_the_barriers_is_noticed() {
    PLYKILN_STANDIN_DROP_BARRIER=all PLYKILN_CUDA_LIBRARY=$ROOT/build/release/libplykiln-cuda-host.so \
        expect_error "cases failed" plykiln-op-check --device cuda --only "batchnorm odd"
}

run_tests
