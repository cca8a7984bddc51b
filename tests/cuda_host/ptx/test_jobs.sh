#!/usr/bin/env bash
# Real jobs on the kernels that nvcc compiled, and the check that each makes of its GPU.
# shellcheck source=tests/cuda_host/ptx/harness.sh
source "$(dirname "$0")/harness.sh"

setup() {
    need_ptx
    make_shards --max-games 1 # Which a net starts to learn by heart within a few steps.
}

train() { plykiln-train "$@" --data "$FIXTURES/shards" --device cuda --out run --json --threads 1; }
RESNET=(resnet-6x64 --set define.blocks=1 --set define.width=32 --batch 8 --set train.validate_positions=0)

# assert_stopped TEXT ARGUMENT...: the job ends before it has made its folder.
assert_stopped() {
    expect_error "$1" train "${@:2}" --steps 1
    assert_contains stderr "disagrees with the CPU"
    [[ ! -e run ]] || fail "the job began: $(ls run)"
}

test_nets_learn_in_bf16_and_then_play() {
    local name net
    for name in resnet-6x64 transformer-8x256 nnue; do
        narrow $name
        PLYKILN_CUDA_KERNELS=fused expect_exit 0 train "${net[@]}" --steps 50 --batch 8 --set train.lr=0.02 --force
        assert_contains stderr "emulator, bf16"
        assert_lacks stderr disagree
        assert_json stdout '.last_loss < 0.95 * .first_loss'
        plykiln-train export run/last.h5 -o $name.safetensors
        printf 'position startpos\ngo nodes 4\n' |
            plykiln-engine --net $name.safetensors --option Device=cuda --option Hash=1 >moves
        assert_lacks moves error
        grep -qE '^bestmove [a-h][12][a-h][34]' moves || fail "$name: $(cat moves)"
    done
}

test_a_zeroed_input_gradient_of_a_convolution_stops_the_job() {
    PLYKILN_STANDIN_ZERO_RESULT='conv dx' assert_stopped "node 'tower.0.norm1'" "${RESNET[@]}"
    assert_contains stderr "agree from node 'tower.0.conv2' on"
}

test_a_matmul_that_is_wrong_only_for_large_batches_stops_the_job() {
    export PLYKILN_STANDIN_MATMUL_LIMIT=2500
    assert_stopped "node '" "${RESNET[@]}" --batch 48
    expect_exit 0 train "${RESNET[@]}" --steps 1
}

test_a_dropped_barrier_in_the_fused_convolution_makes_the_job_fall_back() {
    PLYKILN_CUDA_KERNELS=fused PLYKILN_STANDIN_DROP_BARRIER='fused conv:1' expect_exit 0 train "${RESNET[@]}" --steps 1
    assert_contains stderr "warning: the fused conv kernels disagree with the CPU"
    assert_contains stderr "using the general conv kernels"
}

test_the_choice_of_kernels_is_timed_once_and_kept() {
    expect_exit 0 train "${RESNET[@]}" --steps 1
    assert_contains stderr "ms with the fused conv kernels, and"
    local kind
    for kind in general fused; do
        PLYKILN_CUDA_KERNELS=$kind train "${RESNET[@]}" --steps 1 --force
        expect_exit 0 train "${RESNET[@]}" --steps 2 --extend
        assert_contains stderr "using the $kind conv kernels"
        assert_lacks stderr "a pass takes"
    done
}

test_the_check_can_be_turned_off_but_not_silently() {
    PLYKILN_CUDA_CHECK=off PLYKILN_STANDIN_ZERO_RESULT='conv dx' expect_exit 0 train "${RESNET[@]}" --steps 1
    assert_contains stderr "warning: PLYKILN_CUDA_CHECK is off"
    PLYKILN_CUDA_KERNELS=fast expect_exit 2 train "${RESNET[@]}" --steps 1
}

test_wrong_outputs_stop_inference() {
    train "${RESNET[@]}" --steps 1
    local score=(plykiln-eval accuracy run/last.h5 --data "$FIXTURES/shards" --split all --max-positions 48 --device cuda)
    expect_exit 0 "${score[@]}"
    PLYKILN_STANDIN_MATMUL_LIMIT=2500 expect_error "disagrees with the CPU: node '" "${score[@]}"
}

run_tests
