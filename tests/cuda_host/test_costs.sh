#!/usr/bin/env bash
# What a training step asks of the card, for the nets that the fused kernels were written for.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# cost NET BATCH ARGUMENT...: leaves its JSON in the file stdout.
cost() { expect_exit 0 "$ROOT/scripts/gpu-cost" "$1" --batch "$2" --json "${@:3}"; }

test_a_narrow_resnet() {
    cost resnet-6x64 256
    assert_json stdout '.launches <= 130 and .bytes <= 0.6e9'
}

test_a_wide_resnet() {
    cost resnet-20x256 1024
    assert_json stdout '.bytes <= 46e9'
}

test_a_transformer() {
    cost transformer-8x256 1024
    assert_json stdout '.bytes <= 21e9'
}

test_an_nnue() {
    cost nnue 16384
    assert_json stdout '.launches <= 12 and .bytes <= 0.08e9'
}

run_tests
