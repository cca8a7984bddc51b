#!/usr/bin/env bash
# Training, export, info and bench, and what they say of bad input.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

setup() {
    make_shards shards 100
    "${TRAIN[@]}" --out run --steps 100 --json >summary.json
}

test_the_loss_falls_and_the_summary_matches_the_metrics() {
    local summary=$FIXTURES/summary.json
    assert_json "$summary" '.steps == 100 and .samples == 3200 and .samples_per_s > 0 and .finished'
    assert_json "$summary" '.last_loss < .first_loss - 0.1'
    local losses
    losses=$(column "$FIXTURES/run" train .loss)
    assert_json "$summary" "(.first_loss - ($losses | .[:10] | add / 10) | fabs) < 1e-5"
    assert_json "$summary" "(.last_loss - ($losses | .[90:] | add / 10) | fabs) < 1e-5"
    assert_json "$summary" ".best_val_loss == ($(column "$FIXTURES/run" validation .val_loss) | min)"
}

test_first_best_and_last_are_of_their_steps() {
    local name steps=()
    for name in first best last; do
        steps+=("$(plykiln-train info "$FIXTURES/run/$name.h5" --json | jq .step)")
    done
    assert_equal "${steps[*]}" "0 $(jq .best_step "$FIXTURES/summary.json") 100"
}

test_sgd_learns_too() {
    "${TRAIN[@]}" --out run --steps 100 --set train.optimizer=sgd --set train.lr=0.1 --json >out.json
    assert_json out.json '.last_loss < .first_loss - 0.05'
}

test_the_seed_decides_the_run() {
    "${TRAIN[@]}" --out a --steps 3 --seed 5
    "${TRAIN[@]}" --out b --steps 3 --seed 5 --loader-threads 3
    "${TRAIN[@]}" --out c --steps 3 --seed 6
    assert_same_net a/last.h5 b/last.h5
    [[ $(column a train .loss) != "$(column c train .loss)" ]]
}

test_export_and_info() {
    plykiln-train export "$FIXTURES/run/last.h5" -o net.safetensors
    expect_error "--force" plykiln-train export "$FIXTURES/run/first.h5" -o net.safetensors
    expect_exit 2 plykiln-train export "$FIXTURES/run/last.h5" -o net.bin
    local file
    cp net.safetensors unnamed-net
    cp "$FIXTURES/run/last.h5" unnamed-checkpoint
    for file in "$TINY" "$FIXTURES/run/last.h5" net.safetensors unnamed-*; do
        plykiln-train info "$file" --json >info.json
        # Stem 32*16+16, conv 16*16*9, norm 2*16, moves 16*16+16, value 16*3+3.
        assert_json info.json '.parameters == 3187'
        assert_json info.json '.flops_per_position == 2 * (64 * (512 + 2304 + 256) + 48)'
    done
}

test_an_export_can_go_down_a_pipe() {
    plykiln-train export "$FIXTURES/run/last.h5" -o net.safetensors
    plykiln-train export "$FIXTURES/run/last.h5" -o - | cmp - net.safetensors
    expect_exit 2 plykiln-train export "$FIXTURES/run/last.h5" -o - --json
}

test_a_shipped_nets_name_stands_for_its_config() {
    plykiln-train info "$ROOT/data/nets/fhe.safetensors" >by-path
    plykiln-train info fhe | cmp - by-path
    expect_error "no config of that name" plykiln-train info fhee
}

test_bench_times_both_modes() {
    local mode
    for mode in train infer; do
        plykiln-train bench "$TINY" --mode $mode --batch 8 --device cpu --threads 1 --steps 2 --json >out.json
        assert_json out.json ".samples_per_s > 0 and .batch == 8 and .mode == \"$mode\" and .clock == \"cpu\""
    done
}

test_bad_arguments_leave_no_folder() {
    expect_error "nowhere" plykiln-train "$TINY" --data nowhere --out run
    expect_error "none.ini" plykiln-train none.ini --data "$SHARDS" --out run
    expect_error "none.h5" "${TRAIN[@]}" --out run --init-from none.h5
    CUDA_VISIBLE_DEVICES='' expect_error "no usable GPU" "${TRAIN[@]}" --out run --device cuda
    printf '1. e4 e5 2. Nf3 *\n' | plykiln-pgn2bin --val-fraction 0 -o no-evals
    expect_error "targets" plykiln-train "$ROOT/configs/evaluator.ini" --data no-evals --out run --device cpu
    expect_error "such as best.h5" plykiln-train info "$FIXTURES/run"
    expect_exit 2 "${TRAIN[@]}"
    expect_exit 2 "${TRAIN[@]}" --out -
    expect_exit 2 "${TRAIN[@]}" --out run --steps 0
    expect_exit 2 "${TRAIN[@]}" --out run --set train.accumulate=5
    [[ ! -e run ]]
}

test_a_bad_config_is_refused_with_its_line() {
    sed 's/^clip_norm/clip_nrom/' "$TINY" >key.ini
    use_shards "$SHARDS" key.ini
    expect_error "key.ini:$(grep -n clip_nrom key.ini | cut -d: -f1)" "${TRAIN[@]}" --out run
    assert_contains stderr clip_nrom
    sed 's/^conv1 = .*/conv1 = conv(input, channels=24)/' "$TINY" >shape.ini
    use_shards "$SHARDS" shape.ini
    expect_error "shape.ini:$(grep -n '^sum' shape.ini | cut -d: -f1)" "${TRAIN[@]}" --out run
    assert_contains stderr 8x8x24
    [[ ! -e run ]]
}

test_a_missing_or_damaged_shard_leaves_the_run_whole() {
    cp -r "$SHARDS" shards
    use_shards shards
    "${TRAIN[@]}" --out run --max-time 0.000001
    cp run/last.h5 before.h5
    local shard=(shards/train-*.bin)
    damage "${shard[0]}"
    expect_error "${shard[0]}" "${TRAIN[@]}" --out run
    rm "${shard[0]}"
    expect_error "${shard[0]}" "${TRAIN[@]}" --out run
    cmp run/last.h5 before.h5
}

test_a_missing_or_damaged_checkpoint_or_net_leaves_the_output_whole() {
    plykiln-train export "$FIXTURES/run/last.h5" -o net.safetensors
    cp net.safetensors before
    cp "$FIXTURES/run/last.h5" flipped.h5
    damage flipped.h5
    head -c 5000 "$FIXTURES/run/last.h5" >cut.h5
    head -c 5000 net.safetensors >cut.safetensors
    : >empty.h5
    local file
    for file in none.h5 flipped.h5 cut.h5 empty.h5 cut.safetensors "$TINY" "$FIXTURES/run"; do
        expect_error "$file" plykiln-train export "$file" -o net.safetensors --force
    done
    cmp net.safetensors before
}

test_a_loss_that_turns_nan_ends_the_run_and_spares_its_checkpoints() {
    expect_error "NaN" "${TRAIN[@]}" --out run --set train.optimizer=sgd --set train.lr=1e30 \
        --set train.clip_norm=0 --set train.checkpoint_every=1
    # A changed recipe cannot resume, so the advice must lead elsewhere.
    assert_contains stderr "new --out"
    plykiln-train export run/last.h5 -o net.safetensors
    jq -es 'all(.loss | type == "number")' run/metrics.jsonl
}

run_tests
