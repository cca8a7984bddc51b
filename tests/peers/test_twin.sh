#!/usr/bin/env bash
# Every config against PyTorch and onnxruntime as installed, not as recorded.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_outputs_gradients_and_steps_agree_with_pytorch() {
    need_python torch chess
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/record_twin.py" .
    export PLYKILN_TWIN_RECORDS=$PWD
    cd "$ROOT"
    build/release/tests/twin/test_recorded
}

test_onnx_exports_agree_with_checkpoints_in_pytorch() {
    need_python torch chess h5py onnx onnxruntime
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 40 --val-fraction 0.1 -o shards
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/compare_onnx.py" shards
    "$PLYKILN_PYTHON" "$ROOT/scripts/twin" predict human/last.h5 '7k/8/8/8/8/8/8/K5R1 b - -' >out
    assert_json out '.moves == {"Kh7": 1}'
}

test_every_shipped_net_and_an_imported_one_agree_with_pytorch() {
    need_python torch chess
    plykiln-train import "$ROOT/tests/train/lc0/se.pb.gz" -o se.safetensors
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/compare_shipped.py" se.safetensors
}

test_the_reference_reads_every_spelling_of_a_config() {
    need_python torch
    cat >odd.ini <<'END'
[encoder]
  features = turn, castling # Listed first, but tokens are the first node's default input.
  tokens = pieces;no space
[net]
  pieces = embedding(
      channels=4)
  flat = flatten()
  joined = concat(flat, features)
  value = linear(channels=1)
  [head value]
  type = value
  input = value
END
    "$PLYKILN_PYTHON" "$ROOT/scripts/twin" bench odd.ini --batch 2 --steps 1 >out
    assert_json out ".parameters == $(plykiln-train info odd.ini --json | jq .parameters)"
}

run_tests
