#!/usr/bin/env bash
# The recipe's options, fine-tuning, the gate, provenance and dry runs.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

setup() {
    make_shards shards 40
    make_shards few 4
    "${TRAIN[@]}" --out run
}

# tensor NET NAME: a hash of that tensor's bytes in an exported net.
tensor() {
    local length range
    length=$(($(od -An -tu8 -N8 "$1")))
    range=$(head -c $((8 + length)) "$1" | tail -c +9 | jq -er ".[\"$2\"].data_offsets | @tsv")
    head -c $((8 + length + ${range#*$'\t'})) "$1" | tail -c "+$((9 + length + ${range%$'\t'*}))" | cksum
}

test_accumulation_equals_one_large_batch() {
    use_shards "$SHARDS" "$ROOT/tests/train/plain.ini"
    "${TRAIN[@]}" --out whole
    "${TRAIN[@]}" --out parts --set train.accumulate=3
    assert_close_runs whole parts
}

test_each_option_reaches_the_update() {
    local option
    "${TRAIN[@]}" --out plain --steps 4
    for option in l2=0.1 weight_decay=1 clip_norm=0.01 label_smoothing=0.2 beta1=0.1 beta2=0.1 epsilon=0.1; do
        "${TRAIN[@]}" --out "$option" --steps 4 --set "train.$option"
        [[ $(column "$option" train .loss) != "$(column plain train .loss)" ]] || fail "$option did nothing"
    done
}

test_the_pair_prior_is_where_attention_starts() {
    expect_error "pair_prior needs attention" "${TRAIN[@]}" --out run --set train.pair_prior=4
    use_shards "$SHARDS" transformer-4x128
    local prior
    for prior in 0 4; do
        "${TRAIN[@]}" --out "$prior" --steps 1 --batch 2 --set define.layers=1 --set "train.pair_prior=$prior"
        plykiln-train export "$prior/first.h5" -o "$prior.safetensors"
    done
    [[ $(tensor 0.safetensors layers.0.attend.pair_bias) != "$(tensor 4.safetensors layers.0.attend.pair_bias)" ]]
    assert_equal "$(tensor 4.safetensors embed.weight)" "$(tensor 0.safetensors embed.weight)"
}

test_the_average_is_what_validates_and_exports() {
    "${TRAIN[@]}" --out run --set train.average=0.95
    assert_equal "$(column run train .loss)" "$(column "$FIXTURES/run" train .loss)" "training losses"
    [[ $(column run validation .val_loss) != "$(column "$FIXTURES/run" validation .val_loss)" ]]
    plykiln-train export run/last.h5 -o average.safetensors
    "${TRAIN[@]}" --out again --init-from average.safetensors --steps 1
    jq -en "$(column again validation .val_loss)[0] - $(column run validation .val_loss)[-1] | fabs < 1e-4"
}

test_early_stopping_keeps_the_best() {
    use_shards "$FIXTURES/few"
    TRAIN+=(--val-data "$SHARDS" --steps 5000 --set train.warmup=0 --set train.validate_every=10
        --set train.early_stop=3 --out run --json)
    "${TRAIN[@]}" >out.json
    assert_json out.json '.ended_by == "early_stop" and .finished and .steps == .best_step + 30'
    assert_json out.json ".best_step == $(step_of run/best.h5) and .steps == $(step_of run/last.h5)"
    "${TRAIN[@]}" | cmp - out.json
}

test_init_from_starts_where_the_net_left_off() {
    "${TRAIN[@]}" --out run --init-from "$FIXTURES/run/last.h5" --steps 1
    assert_same_net run/first.h5 "$FIXTURES/run/last.h5"
    assert_equal "$(column run validation .val_loss | jq first)" \
        "$(column "$FIXTURES/run" validation .val_loss | jq last)"
    expect_exit 0 "${TRAIN[@]}" --out deeper --init-from run/last.h5 --steps 1 --set define.blocks=2
    assert_contains stderr "the first is tower.1."
}

test_init_from_a_net_of_another_shape_is_refused_unless_partial() {
    cp -r "$FIXTURES/run" run
    TRAIN+=(--out run --force --steps 1 --init-from "$FIXTURES/run/last.h5" --set define.width=8)
    expect_error "another shape" "${TRAIN[@]}"
    assert_contains stderr stem.weight
    diff -r run "$FIXTURES/run"
    expect_exit 0 "${TRAIN[@]}" --init-partial
    assert_contains stderr "took 2 of 11 tensors"
}

test_settings_that_would_do_nothing_are_pointed_out() {
    TRAIN+=(--steps 2 --out run)
    expect_exit 2 "${TRAIN[@]}" --gate-nodes 4
    expect_exit 2 "${TRAIN[@]}" --init-partial
    TRAIN+=(--set train.warmup=100 --set train.early_stop=2 --set train.validate_positions=0)
    expect_exit 0 "${TRAIN[@]}"
    assert_contains stderr "never reaches train.lr"
    assert_contains stderr "early_stop does nothing"
    expect_exit 0 "${TRAIN[@]}" --init-from "$FIXTURES/run/last.h5"
    assert_contains stderr "last.h5 is not read"
}

test_frozen_nodes_keep_their_weights() {
    "${TRAIN[@]}" --out run --init-from "$FIXTURES/run/last.h5" --steps 5 --freeze 'st*, tower.0' \
        --set train.weight_decay=1
    plykiln-train export run/first.h5 -o before.safetensors
    plykiln-train export run/last.h5 -o after.safetensors
    local name
    # The conv's bias is where an exported net keeps the statistics of the batch norm after it.
    for name in stem.weight tower.0.conv1.weight tower.0.conv1.bias; do
        assert_equal "$(tensor after.safetensors $name)" "$(tensor before.safetensors $name)" $name
    done
    [[ $(tensor after.safetensors moves.weight) != "$(tensor before.safetensors moves.weight)" ]]
    expect_error "no node with weights matches 'towr'" "${TRAIN[@]}" --out other --freeze towr
    expect_error "no weights are left" "${TRAIN[@]}" --out other --freeze '*'
}

test_the_gate_is_logged_and_changes_nothing() {
    echo '6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#;' >suite.epd
    echo '7k/8/8/8/8/8/6q1/7K w - - bm Kxg2;' >>suite.epd
    "${TRAIN[@]}" --out run --gate-every 20 --gate-games 2 --gate-puzzles suite.epd
    column run gate . >gate.json
    assert_json gate.json 'map(.step) == [20, 40] and .[0].opponent_step == 0'
    assert_json gate.json 'all(.wins + .draws + .losses == 2 and .puzzles_total == 2 and .puzzles_solved >= 1)'
    assert_same_net run/last.h5 "$FIXTURES/run/last.h5"
    expect_error none.csv "${TRAIN[@]}" --out other --gate-every 1 --gate-puzzles none.csv
    expect_exit 2 "${TRAIN[@]}" --out other --gate-games 2
}

test_the_run_folder_says_where_the_net_came_from() {
    local run=$FIXTURES/run
    assert_json "$run/provenance.json" ".seed == \"1\" and .data[0].manifest == $(cat "$SHARDS/manifest.json")"
    assert_json "$run/provenance.json" '.starts[0] | .hardware.threads == 1 and .command[-1] == "run"'
    plykiln-train "$run/resolved.ini" --data "$SHARDS" --out again --device cpu --threads 1
    assert_same_net again/last.h5 "$run/last.h5"
    column "$run" train . >lines.json
    assert_json lines.json 'all(.data_wait >= 0 and .data_wait <= 1 and .eta_s >= 0)'
    assert_json lines.json 'all(.flops_per_s / .samples_per_s / 3 - 393312 | fabs < 1)'
}

test_a_dry_run_estimates_and_writes_nothing() {
    "${TRAIN[@]}" --out run --dry-run --steps 1000 --batch 4 --json >out.json
    assert_json out.json '.steps == 1000 and .memory_bytes > 4 * 4 * .parameters'
    assert_json out.json '(.estimated_s * .samples_per_s - 4000 | fabs) < 1'
    [[ ! -e run ]]
}

test_a_net_too_large_for_the_machine_is_refused_with_its_line() {
    expect_error "tiny.ini:" "${TRAIN[@]}" --out run --set define.width=512 --set define.blocks=200 --batch 32768
    assert_contains stderr "the machine has"
    [[ ! -e run ]]
}

# A pass has at most 65,536 positions, which stands in here for a device's memory.
test_a_batch_is_split_only_when_it_does_not_fit() {
    local dry=(plykiln-train nnue --data "$SHARDS" --device cpu --threads 1 --set define.width=16 --dry-run --json)
    "${dry[@]}" --batch 65536 | jq -e '.accumulate == 1'
    "${dry[@]}" --batch 131073 | jq -e '.accumulate == 3'
    expect_error "past the limit" "${dry[@]}" --batch 131073 --set train.accumulate=1
}

test_passes_too_small_for_a_batch_norm_are_refused() {
    TRAIN+=(--steps 1 --set 'net.scaled=batchnorm()' --set head.value.input=scaled --out run)
    expect_error "'scaled' 2 values" "${TRAIN[@]}" --set train.accumulate=16
    "${TRAIN[@]}" --set train.accumulate=4
}

test_a_checkpoint_of_format_1_still_opens() {
    plykiln-train info "$ROOT/tests/train/format-1.h5" --json >out.json
    assert_json out.json '.step == 3 and .parameters > 0'
    mkdir run
    cp "$ROOT/tests/train/format-1.h5" run/last.h5
    # To get this far, it must have read the run's state too.
    expect_error "the data changed" plykiln-train run/last.h5 --data "$SHARDS" --out run --device cpu
}

test_a_run_folder_of_format_1_still_resumes() {
    local data=$ROOT/tests/shard/v1
    TRAIN=(plykiln-train "$ROOT/tests/train/run-1/resolved.ini" --data "$data" --val-data "$data"
        --device cpu --threads 1 --out run --json)
    cp -r "$ROOT/tests/train/run-1" run
    "${TRAIN[@]}" >out.json
    # The losses of the same run, unbroken, by the release that wrote the folder.
    assert_json out.json '[.last_loss - 1.908777, .best_val_loss - 3.176279] | all(fabs < 1e-3)'
    assert_equal "$(column run validation .step)" "[2,4,6]"
    assert_json run/provenance.json '[.starts[].step] == [0, 1, 2]'

    sed -i 's/"format_version": 1/"format_version": 2/' run/provenance.json
    expect_error "run format 2 is newer" "${TRAIN[@]}"
}

test_a_run_state_of_version_2_still_resumes() {
    cp -r "$ROOT/tests/train/run-2" run
    plykiln-train run/resolved.ini --data "$ROOT/tests/shard/v1" --device cpu --threads 1 --out run --json >out.json
    # The loss of the same run, unbroken, by the build that wrote the folder.
    assert_json out.json '.last_loss - 2.609506 | fabs < 1e-3'
    assert_json run/provenance.json '[.starts[].step] == [0, 1]'
}

run_tests
