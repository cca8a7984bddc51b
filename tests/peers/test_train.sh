#!/usr/bin/env bash
# TensorBoard's own reader reads a run's events, and h5py its checkpoints.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/../train/common.sh"

# The run takes its last ten steps twice, as it does after a kill.
setup() {
    make_shards shards 20
    TRAIN+=(--out run --set train.checkpoint_every=10 --set train.validate_every=20 --set train.average=0.9)
    "${TRAIN[@]}"
    rm run/last.h5 run/checkpoints/step-000000040.h5
    "${TRAIN[@]}"
    plykiln-train export run/last.h5 -o net.safetensors
}

test_tensorboard_sees_each_metric_once() {
    need_python tensorboard
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/read_run.py" events "$FIXTURES/run"
}

test_h5py_reads_a_checkpoint() {
    need_python h5py
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/read_run.py" checkpoint "$FIXTURES/run" "$FIXTURES/net.safetensors"
}

run_tests
