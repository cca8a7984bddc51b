#!/usr/bin/env bash
# gpu-check's own logic, rehearsed on the host build, and the bundle that carries it to a GPU.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
export PLYKILN_CUDA_LIBRARY=$ROOT/build/release/libplykiln-cuda-host.so
REHEARSE=("$ROOT/scripts/gpu-check" --rehearse --limit 800)

# fake NAME: a program with the script on standard input.
fake() {
    mkdir -p fakes
    { echo '#!/bin/sh' && cat; } >"fakes/$1"
    chmod +x "fakes/$1"
    PATH=$PWD/fakes:$PATH
}

test_a_config_is_compared_in_each_precision_that_the_card_has() {
    expect_exit 0 "${REHEARSE[@]}" --stages configs --nets evaluator --json
    assert_json stdout '[.checks[].name] == ["evaluator fp32", "evaluator bf16"] and .passed == 2 and .rehearsal'
    PLYKILN_STANDIN_ARCH=75 expect_exit 0 "${REHEARSE[@]}" --stages configs --nets evaluator --json --force
    assert_json stdout '[.checks[].name] == ["evaluator fp32"]'
}

test_speed_lists_kernels_and_compares_with_the_faster_peer() {
    fake python <<'END'
case "$*" in *--compile*) rate=40 ;; *) rate=10 ;; esac
echo "{\"samples_per_s\": $rate, \"torch\": \"fake\"}"
END
    PLYKILN_PYTHON=python expect_exit 0 "${REHEARSE[@]}" --stages speed --nets resnet-6x64
    assert_contains stdout "conv dweight"
    assert_json gpu-check-report/report.json '.speed[0] | .ratio == .samples_per_s / 40 and .torch_eager == 10
        and (.kernels | map(.share) | add - 1 | fabs < 1e-6) and all(.kernels[]; .bytes > 0 and .gap > 0)'
    # Both blocks and the stem: 64 squares, 9 taps, 16 outputs, and 16 or 32 inputs.
    assert_json gpu-check-report/report.json '.speed[0].kernels[] | select(.kernel == "conv")
        | .flops / .launches == 2 * 64 * 9 * 16 * (4 * 16 + 32) / 5'
    # Of the 60 steps the first is left out, as is all that comes before it.
    assert_json gpu-check-report/report.json '.speed[0].kernels | map({(.kernel): .launches}) | add
        | .update == 59 and .initialize == null and .["linear with bias"] > 0'
    expect_error "holds a report already" "${REHEARSE[@]}"
}

test_a_slow_card_is_timed_on_smaller_batches() {
    fake plykiln-op-check <<'END'
echo '{"device": "a card"}'
echo "{\"kernel\": \"ceiling: product\", \"flops\": ${TFLOPS}e9, \"time_ms\": 1}" >"${PLYKILN_CUDA_PROFILE:-/dev/null}"
END
    fake plykiln-train <<'END'
[ "$1" = --version ] || { echo "batch $4" && exit 1; }
END
    local speed=("$ROOT/scripts/gpu-check" --stages speed --nets 'resnet-20x256,resnet-6x64' --json --force)
    export PLYKILN_BIN=$PWD/fakes PLYKILN_PYTHON=false
    TFLOPS=700 expect_exit 1 "${speed[@]}"
    assert_json stdout '[.checks[:2][].detail] == ["batch 512", "batch 256"]'
    TFLOPS=6.5 expect_exit 1 "${speed[@]}"
    assert_json stdout '[.checks[:2][].detail] == ["batch 32", "batch 256"]'
}

test_a_wrong_kernel_fails_it() {
    PLYKILN_STANDIN_DROP_BARRIER=all expect_exit 1 "${REHEARSE[@]}" --stages ops,configs --nets chessnet --json
    assert_json stdout '.failed == 4 and .passed == 0'
}

test_a_zeroed_gradient_fails_both_stages_of_configs() {
    local stages=("${REHEARSE[@]}" --stages 'configs,shapes' --nets resnet-6x64 --json --force)
    PLYKILN_STANDIN_ZERO_RESULT='conv dx' expect_exit 1 "${stages[@]}"
    assert_json stdout '.failed == 3 and all(.checks[]; .detail | contains("disagrees with the CPU"))'
    expect_exit 0 "${stages[@]}" --stages shapes
    assert_json stdout '.checks[0].detail | startswith("at batch 8")'
    tar -xf gpu-check-report/report.tar.gz
    assert_json report.json '.passed == 1'
    assert_contains logs/resnet-6x64-shapes.err "agree with the CPU"
}

test_the_sanitizers_verdict_counts() {
    fake compute-sanitizer <<'END'
case $* in *kns=*,*) echo "a kernel would have to match both filters" && exit 1 ;; esac
case $2 in
memcheck) echo "ERROR SUMMARY: 0 errors" ;;
racecheck) echo "RACECHECK SUMMARY: 1 hazard" && exit 1 ;;
*) echo "Error: Device not supported" && exit 1 ;;
esac
END
    expect_exit 1 "${REHEARSE[@]}" --stages sanitizer --json
    assert_json stdout '.checks | map({(.name): .status}) | add
        == {memcheck: "passed", racecheck: "failed", synccheck: "skipped"}'
}

test_no_gpu_is_one_clear_error() {
    PLYKILN_STANDIN_DEVICES=0 expect_exit 1 "$ROOT/scripts/gpu-check"
    assert_contains stderr "no usable GPU"
    expect_exit 2 "$ROOT/scripts/gpu-check" --stages ops,sped
}

test_the_bundle_trains_from_another_folder_on_its_own_libraries() {
    need_program patchelf
    "$ROOT/scripts/dev/make-bundle" bundle.tar.gz
    mkdir 'moved here'
    tar -xf bundle.tar.gz -C 'moved here'
    local bundle="$PWD/moved here/plykiln"
    ldd "$bundle"/bin/* | grep '=>' | grep -vF "$bundle/" | awk '{ print $1 }' | sort -u >outside
    assert_equal "$(grep -vE '^lib(c|m|dl|rt|pthread|resolv)\.so' outside || true)" "" "libraries from outside"
    expect_exit 0 env -u PLYKILN_BIN PATH=/usr/bin:/bin "$bundle/scripts/gpu-check" --rehearse --limit 800 --stages training
    assert_contains stdout "2 passed, 0 failed"
    assert_contains stdout "data wait"
}

test_the_bundle_loads_its_own_cuda_back_end() {
    need_program patchelf
    [[ -f $ROOT/bin/libplykiln-cuda.so ]] || skip "there is no nvcc to build the CUDA back end"
    "$ROOT/scripts/dev/make-bundle" bundle.tar.gz
    tar -xf bundle.tar.gz
    CUDA_VISIBLE_DEVICES='' PLYKILN_CUDA_LIBRARY='' expect_exit 1 plykiln/bin/plykiln-op-check --device cuda
    grep -qE 'no NVIDIA driver|no CUDA-capable device' stderr || fail "$(cat stderr)"
}

test_a_check_left_unfinished_fails() {
    fake compute-sanitizer <<<'exec sleep 600'
    fake plykiln-op-check <<'END'
echo '{"device": "a slow card"}'
END
    PLYKILN_BIN=$PWD/fakes expect_exit 1 "${REHEARSE[@]}" --stages sanitizer --limit 5 --json
    assert_json stdout '.failed == 3 and all(.checks[]; .detail | test("unfinished|no time"))'
}

run_tests
