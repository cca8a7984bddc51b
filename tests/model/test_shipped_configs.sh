#!/usr/bin/env bash
# Every shipped config, narrowed, goes the whole way: train, export, score and play.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

setup() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 300 --val-fraction 0.05 -o data
}

# goes_the_whole_way CONFIG OVERRIDE...
goes_the_whole_way() {
    local config=$1 settings=() override
    shift
    for override in "$@" train.accumulate=1 train.validate_positions=32; do
        settings+=(--set "$override")
    done
    expect_exit 0 plykiln-train "$config" "${settings[@]}" --data "$FIXTURES/data" --out run \
        --steps 60 --batch 32 --device cpu --threads 1 --json
    assert_json stdout '.last_loss < .first_loss'
    plykiln-train export run/last.h5 -o net.safetensors
    plykiln-train export run/last.h5 -o net.onnx

    expect_exit 0 plykiln-eval accuracy net.safetensors --data "$FIXTURES/data" --max-positions 100 \
        --threads 1 --json
    assert_json stdout '.positions == 100 and (.top1 // .value_mae) != null'
    expect_exit 0 plykiln-eval match net.safetensors net.safetensors --games 2 --nodes 1 \
        --threads 1 --pgn games.pgn --json
    assert_json stdout '.wins + .draws + .losses == 2 and ([.forfeits[]] | add // 0) == 0'
    need_program pgn-extract
    assert_equal "$(pgn-extract -s games.pgn | grep -c '^\[Event ')" 2 "legal games"
}

while read -r name overrides; do
    eval "test_${name//-/_}() { goes_the_whole_way \"\$ROOT/configs/$name.ini\" $overrides; }"
done <"$ROOT/tests/model/narrowed.txt"

test_the_manuals_new_architecture() {
    sed 's/^tower = residual/tower = hybrid/' "$ROOT/configs/resnet-6x64.ini" >hybrid.ini
    sed -n '/\[block hybrid\]/,/sum = /s/^ *//p' "$ROOT/docs/config.md" >>hybrid.ini
    goes_the_whole_way hybrid.ini define.width=16 define.blocks=1
}

run_tests
