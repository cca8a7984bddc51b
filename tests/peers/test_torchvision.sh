#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_gambit_resnet18_starts_from_torchvisions_weights() {
    need_python torchvision safetensors onnxruntime
    local compare=("$PLYKILN_PYTHON" "$ROOT/tests/peers/compare_torchvision.py")
    "${compare[@]}" write resnet18.safetensors
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 10 --val-fraction 0 -o data
    plykiln-train "$ROOT/configs/gambit-resnet18.ini" --init-from resnet18.safetensors --data data \
        --out run --steps 1 --batch 2 --device cpu --threads 1
    plykiln-train export run/first.h5 -o net.safetensors
    plykiln-train export run/first.h5 -o net.onnx
    "${compare[@]}" compare resnet18.safetensors net.safetensors net.onnx
}

run_tests
