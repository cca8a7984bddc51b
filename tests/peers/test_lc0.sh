#!/usr/bin/env bash
# Nets trained here, in lc0 itself. That is not installed for you: put it on PATH.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# train_and_export NAME CONFIG OPTION...
train_and_export() {
    plykiln-train "${@:2}" --data shards --out "$1" --steps 150 --batch 32 --device cpu --threads 1 \
        --set train.validate_positions=32
    plykiln-train export "$1/last.h5" -o "$1.safetensors"
    plykiln-train export "$1/last.h5" -o "$1.pb.gz"
}

test_lc0_agrees_on_nets_that_were_trained_here() {
    need_program lc0
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 300 --val-fraction 0.05 -o shards
    train_and_export se lc0-6x64
    train_and_export plain "$ROOT/tests/train/lc0/plain.ini"
    train_and_export classical "$ROOT/tests/train/lc0/classical.ini"
    "$ROOT/tests/peers/ask-lc0" se.pb.gz plain.pb.gz classical.pb.gz >lc0.tsv
    export PLYKILN_LC0_RECORDS=$PWD
    cd "$ROOT"
    build/release/tests/train/test_lc0
}

run_tests
