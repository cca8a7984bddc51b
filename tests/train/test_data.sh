#!/usr/bin/env bash
# What a run trains and validates on, and the figures that it gives for them.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

SAMPLE=$ROOT/data/sample.pgn.zst
FAST=(--device cpu --threads 1)

# evals_of SHARDS ROWS DIR [OPTION...]: that many lone positions, each with an eval and nothing else.
evals_of() {
    plykiln-pgn2bin dump "$1" | awk -F, -v rows="$2" 'NR == 1 { print "fen,eval" }
        NR > 1 && $1 ~ / [1-9][0-9]$/ && !seen[$1]++ && n++ < rows { print $1 "," n % 400 - 200 }' >evals.csv
    plykiln-pgn2bin evals.csv --val-fraction 0 -o "$3" "${@:4}" >/dev/null
}

setup() {
    exec >/dev/null
    plykiln-pgn2bin "$SAMPLE" --max-games 100 --val-fraction 0 -o whole
    plykiln-pgn2bin dump whole --format uci |
        awk '{ sub(/^startpos moves /, ""); print "[Result \"*\"]\n\n" $0 " *\n" }' >moves.pgn
    plykiln-pgn2bin moves.pgn --val-fraction 0 -o moves
    evals_of whole 1000 evals
    evals_of whole 10 ten
    plykiln-pgn2bin merge moves ten -o mostly-moves
    plykiln-pgn2bin merge moves evals -o both
    local seed
    for seed in 1 2; do
        plykiln-pgn2bin "$SAMPLE" --max-games 100 --val-fraction 0.2 --seed $seed -o seed-$seed
    done
    "${TRAIN[@]/#"$SHARDS"/both}" --out trained --steps 2
}

count() { plykiln-pgn2bin info "$1" --json | jq "$2"; }
positions() { plykiln-train "$TINY" "${FAST[@]}" --batch 2 --dry-run --json "$@" | jq .positions; }
# games SHARDS SPLIT
games() { plykiln-pgn2bin dump "$1" --split "$2" --format uci | sort -u; }
plies() { awk '{ plies += NF - 2 } END { print plies }'; }

test_only_positions_with_a_target_count() {
    local nnue=(plykiln-train nnue "${FAST[@]}" --set head.value.positions=all --set define.width=16
        --steps 5 --batch 202 --data "$FIXTURES/mostly-moves")
    "${nnue[@]}" --dry-run --json >out.json
    assert_json out.json '.positions == 10 and .epochs == 101'
    expect_exit 0 "${nnue[@]}" --data "$FIXTURES/evals" --out run
    assert_contains stderr " 1 passes over 1.01k positions"
    assert_json run/provenance.json '[.data[].share * 1010 | round] == [10, 1000]'
}

test_position_filters_reach_training_and_validation() {
    local total
    total=$(count "$FIXTURES/whole" .positions)
    assert_equal "$(positions --data "$FIXTURES/whole" --set train.skip_plies=4)" $((total - 4 * 100))
    expect_error "filters" plykiln-train "$TINY" --data "$FIXTURES/whole" --out run --set train.min_elo=4000
    plykiln-train "$TINY" "${FAST[@]}" --batch 2 --data "$FIXTURES/seed-1" --dry-run --set train.skip_plies=4 >out
    assert_contains out "validation  $(count "$FIXTURES/seed-1" '.val | .positions - 4 * .games') positions"
}

test_a_head_that_would_stay_random_is_refused() {
    use_shards "$FIXTURES/evals"
    expect_error "[head policy] would stay random: no training position has a move" "${TRAIN[@]}" --out run
    assert_contains stderr --init-from
    expect_error "[head policy]" "${TRAIN[@]}" --dry-run
    use_shards "$FIXTURES/moves"
    expect_error "[head value] would stay random: no training position has an eval" "${TRAIN[@]}" --out run
    use_shards "$FIXTURES/whole"
    expect_error "a best move" "${TRAIN[@]}" --out run --set head.policy.target=best
    expect_error "frozen" "${TRAIN[@]}" --out run --freeze 'stem,tower,wdl'
    [[ ! -e run ]]
}

test_a_head_that_would_forget_is_refused() {
    local tune=(--out run --steps 1 --init-from "$FIXTURES/trained/last.h5")
    use_shards "$FIXTURES/evals"
    expect_error "[head policy] would forget" "${TRAIN[@]}" "${tune[@]}"
    assert_contains stderr "--freeze stem,tower,moves"
    expect_error "[head policy] would forget" "${TRAIN[@]}" "${tune[@]}" --freeze stem,moves
    use_shards "$FIXTURES/moves"
    expect_error "--freeze stem,tower,wdl" "${TRAIN[@]}" "${tune[@]}"
    [[ ! -e run ]]
    "${TRAIN[@]}" "${tune[@]}" --set head.value.training_only=yes
    plykiln-train info run/last.h5 --json | jq -e '.has_policy and (.has_value | not)'
}

policy_of() { plykiln-eval predict "$1" --data "$FIXTURES/ten" --threads 1 | cut -d, -f7-; }

test_a_head_may_have_its_weights_or_its_target_from_elsewhere() {
    local trained=$FIXTURES/trained/last.h5
    use_shards "$FIXTURES/evals"
    local tune=("${TRAIN[@]}" --out tuned --steps 2 --freeze 'stem,tower,moves')
    "${tune[@]}" --init-from "$trained" --max-time 0.000001
    "${tune[@]}"
    cmp <(policy_of "$trained") <(policy_of tuned/last.h5)
    "${TRAIN[@]}" --out taught --steps 1 --teacher "$trained" --set 'head.policy.target=visits played'
    column taught train .loss_policy | jq -e '.[0] > 0'
    "${TRAIN[@]}" --out mixed --steps 1 --data "$FIXTURES/moves"
    expect_error "[head policy] would stay random" "${TRAIN[@]}" --out run --init-from "$trained" \
        --init-partial --set 'net.moves=linear(tower, channels=8)'
}

test_a_policy_that_cannot_tell_left_from_right_is_refused() {
    printf '%s\n' '[encoder]' 'sparse = pieces' '[net]' 'sums = embedding(sparse, channels=16)' \
        'both = flatten()' 'wide = linear(channels=512)' 'moves = reshape(shape=8x8x8)' \
        '[head policy]' 'type = from_to' 'input = moves' >blind.ini
    expect_error "left from right" plykiln-train blind.ini "${FAST[@]}" --data "$FIXTURES/moves" --out run --steps 1
}

test_the_loss_is_a_mean_over_the_batch_when_no_head_has_every_row() {
    use_shards "$FIXTURES/moves:1"
    "${TRAIN[@]}" --data "$FIXTURES/evals:1" --out run --steps 1 --batch 1024
    # About half the rows are each head's, and the value head's weight is a half.
    assert_json run/metrics.jsonl '.loss / (.loss_policy / 2 + .loss_value / 4) - 1 | fabs < 0.1'
}

test_the_report_and_the_summary_give_the_same_last_loss() {
    use_shards "$FIXTURES/whole"
    "${TRAIN[@]}" --out run --steps 60 --batch 2
    local cell
    cell=$(printf '>%.3f<' "$(jq .last_loss run/summary.json)")
    plykiln-eval report run -o report.html
    assert_contains report.html "$cell"
    rm run/summary.json
    plykiln-eval report run -o running.html
    assert_contains running.html "$cell"
}

test_validation_finds_a_head_whose_targets_lie_in_one_corner() {
    use_shards "$FIXTURES/both"
    plykiln-pgn2bin "$SAMPLE" --val-fraction 0 -o all
    plykiln-pgn2bin dump all --format uci | tail -n 300 |
        awk '{ sub(/^startpos moves /, ""); print "[Result \"*\"]\n\n" $0 " *\n" }' |
        plykiln-pgn2bin --val-fraction 0 -o other-moves
    printf 'fen,eval\n4k3/8/8/8/8/8/4P3/4K3 w - - 0 1,150\n' | plykiln-pgn2bin --val-fraction 0 -o one
    plykiln-pgn2bin merge other-moves one -o corner
    "${TRAIN[@]}" --val-data corner --out run --steps 1
    column run validation . | jq -e '.[0] | .val_loss_value > 0 and .val_loss_policy > 0'
}

test_copies_of_validation_games_are_not_trained_on() {
    local a=$FIXTURES/seed-1 b=$FIXTURES/seed-2 want
    sort -u <(games "$a" val) <(games "$b" val) >held-out.txt
    want=$(sort <(games "$a" train) <(games "$b" train) | grep -vxFf held-out.txt | plies)
    ((want < $(count "$a" .train.positions) + $(count "$b" .train.positions)))
    assert_equal "$(positions --data "$a" --data "$b")" "$want"
    plykiln-pgn2bin "$SAMPLE" --max-games 10 --val-fraction 0 -o first
    assert_equal "$(positions --data "$FIXTURES/whole" --val-data first)" \
        $(($(count "$FIXTURES/whole" .positions) - $(count first .positions)))
}

test_one_data_set_with_copies_on_both_sides_keeps_them_apart() {
    local a=$FIXTURES/seed-1 b=$FIXTURES/seed-2
    mkdir leaky
    cp "$a/train-00000.bin" "$b/val-00000.bin" leaky
    jq -s '.[0].files = [.[0].files[0], .[1].files[1]] | .[0].counts.val = .[1].counts.val | .[0]' \
        "$a/manifest.json" "$b/manifest.json" >leaky/manifest.json
    assert_equal "$(positions --data leaky)" "$(games "$a" train | grep -vxFf <(games "$b" val) | plies)"
}

test_validating_on_the_training_data_is_refused() {
    use_shards "$FIXTURES/whole"
    cp -r "$FIXTURES/whole" copy
    expect_error "same games" "${TRAIN[@]}" --val-data copy --out run
    expect_error "in --data too" "${TRAIN[@]}" --val-data "$FIXTURES/seed-1" --out run
    [[ ! -e run ]]
}

test_validation_data_that_includes_the_training_data_loses_those_games() {
    plykiln-pgn2bin "$SAMPLE" --max-games 90 --val-fraction 0 -o most
    plykiln-train "$TINY" "${FAST[@]}" --batch 2 --data most --val-data "$FIXTURES/whole" --dry-run >out
    assert_contains out "validation  $(($(count "$FIXTURES/whole" .positions) - $(count most .positions))) positions"
}

test_a_data_set_mixes_with_a_labelled_copy_of_itself() {
    local data=$FIXTURES/seed-1
    plykiln-pgn2bin label "$data" --engine plykiln-engine --nodes 1 --fraction 0.05 --threads 1 -o labelled
    assert_equal "$(positions --data "$data" --data labelled)" \
        $(($(count "$data" .train.positions) + $(count labelled .train.positions)))
}

test_bench_times_the_loader_alone_or_with_the_steps() {
    local bench=(plykiln-train bench "$TINY" "${FAST[@]}" --steps 1 --batch 32 --json)
    "${bench[@]}" --mode load --data "$FIXTURES/whole" --loader-threads 2 --ranks 8 >out.json
    assert_json out.json '.mode == "load" and .clock == "wall" and .samples_per_s > 0 and .batch == 4'
    "${bench[@]}" --data "$FIXTURES/whole" >out.json
    assert_json out.json '.mode == "train" and .clock == "wall" and .loader_threads == 1 and .gflops > 0'
    expect_exit 2 "${bench[@]}" --mode load
    expect_error targets "${bench[@]}" --data "$FIXTURES/ten" --set head.value.eval_share=0
}

run_tests
