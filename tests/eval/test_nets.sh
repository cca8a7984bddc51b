#!/usr/bin/env bash
# Every command on the checkpoints of a real, tiny training run.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

setup() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 150 --val-fraction 0.1 -o shards
    plykiln-train "$ROOT/tests/model/tiny.ini" --data shards --out run --steps 120 --batch 64 --threads 1 \
        --device cpu --set train.checkpoint_every=40 --set train.validate_every=40 \
        --gate-every 60 --gate-games 2 --gate-nodes 1
    plykiln-train export run/last.h5 -o net.safetensors
}

match_nets() {
    plykiln-eval match "$FIXTURES/run/last.h5" "$FIXTURES/run/first.h5,Temperature=0.5" --device cpu --max-moves 30 --json "$@"
}

results_of() { jq -c '[.wins, .draws, .losses, .pentanomial, .elo, .llr]' "$1"; }
same_games() { diff <(grep -v '^\[Date' "$1") <(grep -v '^\[Date' "$2") >/dev/null; }

test_accuracy_counts_the_moves_that_the_engine_plays() {
    expect_exit 0 plykiln-eval accuracy "$FIXTURES/net.safetensors" --data "$FIXTURES/shards" --device cpu --json
    plykiln-pgn2bin dump "$FIXTURES/shards" --split val --format uci >games
    awk '{ line = "position startpos moves"
           for (i = 3; i <= NF; i++) { print line "\ngo nodes 1"; print $i > "played"; line = line " " $i } }' games >commands
    (echo "setoption name Search value policy" && cat commands) |
        plykiln-engine --net "$FIXTURES/net.safetensors" | awk '$1 == "bestmove" { print $2 }' >chosen
    local hits
    hits=$(paste played chosen | awk '$1 == $2' | wc -l)
    assert_json stdout ".positions == $(wc -l <played) and (.top1 * .positions | round) == $hits"
    assert_json stdout '.top3 > .top1 and ([.by_phase[].positions] | add) == .positions and ([.by_rating[].positions] | add) == .positions'
}

test_accuracy_pairs_each_net_with_the_first() {
    expect_exit 0 plykiln-eval accuracy "$FIXTURES"/{run/last.h5,run/first.h5,net.safetensors} --data "$FIXTURES/shards" --json
    assert_json stdout '.nets[1].difference | .log_loss > .log_loss_err95'
    assert_json stdout '(.nets[1].top1 - .nets[0].top1 - .nets[1].difference.top1 | fabs) < 1e-6'
    assert_json stdout '.nets[2].difference | .top1 == 0 and .top1_err95 == null'
    expect_error "missing.h5" plykiln-eval accuracy missing.h5 --data "$FIXTURES/shards"
    expect_error "nowhere" plykiln-eval accuracy "$FIXTURES/net.safetensors" --data nowhere
}

test_one_seed_gives_the_same_games_at_any_concurrency() {
    match_nets --games 12 --nodes 12 --concurrency 1 --threads 1 --pgn one.pgn >one
    match_nets --games 12 --nodes 12 --concurrency 7 --threads 2 --pgn many.pgn >many
    match_nets --games 12 --nodes 12 --seed 2 --pgn other.pgn >other
    same_games one.pgn many.pgn
    ! same_games one.pgn other.pgn || fail "the seed changes nothing"
    assert_equal "$(results_of one)" "$(results_of many)"
}

test_a_net_plays_the_same_in_process_and_as_an_engine() {
    local net=$FIXTURES/net.safetensors flags=(--games 4 --nodes 20 --max-moves 20 --device cpu)
    plykiln-eval match "$net,name=a" "$net,name=b" "${flags[@]}" --pgn inside.pgn
    plykiln-eval match "uci:plykiln-engine --net $net,Device=cpu,name=a" "$net,name=b" "${flags[@]}" --pgn outside.pgn
    same_games inside.pgn outside.pgn
}

test_a_net_with_no_value_head_is_not_adjudicated_on_its_score() {
    make_policy_only_net "$FIXTURES/shards"
    plykiln-eval match policy.safetensors{,} --nodes 1 --games 2 --draw 1,1,10 --max-moves 3 --pgn games.pgn
    assert_contains games.pgn "the move limit"
    assert_lacks games.pgn +0.00
}

test_a_tournament_of_format_version_1_opens() {
    cp -r "$ROOT/tests/eval/tournament-v1" out
    cp "$ROOT/tests/model/format-1.safetensors" net.safetensors
    expect_exit 0 plykiln-eval report out -o report.html
    assert_contains report.html "title='+0 =2 -0'"
    local command=(plykiln-eval tournament "net.safetensors,name="{a,b,c} --games 2 --nodes 2 --max-moves 2 --out out)
    expect_exit 0 "${command[@]}" --json
    assert_json stdout '[.matches[] | .games_resumed, .draws] == [2, 2, 2, 2, 2, 2]'
    sed -i -E 's/"version": ?1/"version": 2/' out/result.json
    expect_error "format version 2" "${command[@]}"
}

test_a_killed_match_resumes_with_each_game_once() {
    local flags=(--games 60 --nodes 4 --concurrency 5) lines
    match_nets "${flags[@]}" --pgn whole.pgn >whole
    for lines in 6 25; do
        plykiln-eval match "$FIXTURES/run/last.h5" "$FIXTURES/run/first.h5,Temperature=0.5" --device cpu --max-moves 30 \
            "${flags[@]}" --out out --pgn resumed.pgn &
        until [[ -f out/games.jsonl ]] && (($(wc -l <out/games.jsonl) >= lines)); do kill -0 $! && sleep 0.01; done
        kill -KILL $! || true
        wait $! || true
        truncate -s -9 out/games.jsonl # As if the kill had come in the middle of a line.
    done
    match_nets "${flags[@]}" --out out --pgn resumed.pgn >resumed
    assert_json resumed '.games == 60 and .games_resumed >= 20 and .games_resumed < 60'
    assert_equal "$(results_of resumed)" "$(results_of whole)"
    same_games whole.pgn resumed.pgn

    expect_error "another limit" match_nets --games 60 --nodes 5 --out out --pgn resumed.pgn
    expect_error "--force" match_nets "${flags[@]}" --out out --pgn whole.pgn
    same_games whole.pgn resumed.pgn
}

test_a_run_is_rated_and_reported() {
    local flags=(--games 4 --nodes 1 --max-moves 60 --anchor "run@0=1000" --out ratings --json)
    expect_exit 0 plykiln-eval tournament "$FIXTURES/run" "${flags[@]}"
    assert_json stdout '[.players[].step] == [0, 40, 80, 120] and .players[0].elo == 1000 and all(.players[]; .games == 12)'
    expect_exit 0 plykiln-eval tournament "$FIXTURES/run" "$FIXTURES/net.safetensors,name=exported" "${flags[@]}"
    assert_json stdout '([.matches[].games_resumed] | add) == 24 and (.matches | length) == 10'
    expect_exit 0 plykiln-eval tournament "$FIXTURES/net.safetensors" "$FIXTURES/run" --gauntlet --games 2 --nodes 1 --json
    assert_json stdout '[.players[].games] == [8, 2, 2, 2, 2]'
    expect_exit 4 match_nets --games 4 --nodes 1 --sprt 0,5 --out regression

    expect_exit 0 plykiln-eval report "$FIXTURES/run" ratings regression -o report.html
    local part
    for part in "Training loss" "Validation top-1" "Gate: score" "Rating against step" "Log-likelihood ratio" run@80 exported; do
        assert_contains report.html "$part"
    done
    ! grep -Ei 'https?:|src=|href=|\bnan\b' report.html || fail "not self-contained, or not a number"
    expect_error "--force" plykiln-eval report ratings -o report.html
    expect_error "no metrics.jsonl" plykiln-eval report "$FIXTURES/shards" -o none.html
}

run_tests
