#!/usr/bin/env bash
# The kernels as nvcc compiled them: their results, and the costs that they declare.
# shellcheck source=tests/cuda_host/ptx/harness.sh
source "$(dirname "$0")/harness.sh"

setup() { need_ptx; }

test_the_op_cases_pass_and_run_every_kernel() {
    local way
    for way in 'fp32' 'bf16' 'bf16 --general'; do
        # shellcheck disable=SC2086 # A way is several words.
        PLYKILN_STANDIN_LEDGER=ledger expect_exit 0 plykiln-op-check --device cuda --steps 1 --precision $way
    done
    # The probe is only ever asked what it was compiled for.
    grep -aoP '\.entry \K\w+' "$PLYKILN_CUDA_LIBRARY" | grep -v probe_kernel | sort -u >kernels
    (($(wc -l <kernels) > 50)) || fail "too few kernels found: $(cat kernels)"
    jq --raw-output .symbol ledger | sort -u | comm -23 kernels - | c++filt >unused
    assert_equal "$(cat unused)" "" "kernels that no row of tests/nn/support/op_cases.c runs"
}

# For each kind of launch, within a tenth; a few KiB a launch are let go, for biases and the like.
# Those that gather declare the most that the positions could make them read.
test_launches_move_the_bytes_that_they_declare() {
    local net kernels
    while read -ra net; do
        for kernels in fused general; do
            PLYKILN_CUDA_KERNELS=$kernels PLYKILN_STANDIN_LEDGER=/dev/stdout plykiln-gpu-steps "${net[@]}" |
                jq --slurp '.[(map(has("passes")) | index(true)) + 1:] | map(select(.kind != "upload")) | group_by(.name)
                    | map({name: .[0].name, launches: length, declared: (map(.bytes) | add), seen: (map(.seen_bytes) | add)})' >kinds
            assert_json kinds 'length > 4'
            jq --compact-output '.[] | (0.1 * .seen + 4096 * .launches) as $slack
                | select(.seen > .declared + $slack or (.seen < .declared - $slack and (.name | test("^(scores|embedding)") | not)))' kinds >wrong
            assert_equal "$(cat wrong)" "" "misdeclared in ${net[0]}, $kernels"
        done
    done <<'END'
resnet-6x64 --set define.blocks=1 --batch 8
resnet-20x256 --set define.blocks=1 --set define.width=128 --batch 4
transformer-8x256 --set define.layers=1 --set define.width=128 --set define.heads=4 --batch 4
transformer-12x512 --set define.layers=1 --set define.width=128 --set define.heads=2 --set define.feed_forward=256 --batch 4
nnue --batch 512
END
}

test_cublas_is_found_in_pytorchs_wheels() {
    local loader wheel=venv/lib/python3.12/site-packages/nvidia/cublas/lib
    mkdir -p $wheel venv/bin
    cp "$PLYKILN_CUDA_LIBRARY" .
    export PLYKILN_CUDA_LIBRARY=$PWD/libplykiln-cuda.so
    # Without its cache, the loader knows nothing of the toolkit's folder.
    loader=$(ldd "$(command -v plykiln-op-check)" | awk '/ld-linux/ { print $1 }')
    local check=(env -u LD_LIBRARY_PATH -u VIRTUAL_ENV -u CONDA_PREFIX -u PLYKILN_PYTHON HOME=. PATH="$PWD/venv/bin"
        "$loader" --inhibit-cache "$(command -v plykiln-op-check)" --device cuda --only 'linear odd' --steps 1)
    expect_exit 1 "${check[@]}"
    grep -q 'PyTorch' stderr || skip "cuBLAS is in one of the system's own folders"
    ln -s "$PLYKILN_CUDA_LIBRARY" $wheel/libcublas.so.12
    ln -s "$PLYKILN_CUDA_LIBRARY" $wheel/libcublasLt.so.12
    expect_exit 0 "${check[@]}"
}

run_tests
