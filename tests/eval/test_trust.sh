#!/usr/bin/env bash
# Results that must not be given, or that must rest on less than was played.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

FAULTY="uci:'$ROOT/tests/uci/support/faulty-engine'"
START='rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -'

setup() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 4 --val-fraction 0 -o shards
    make_policy_only_net shards
    echo "$START bm e4;" >suite.epd
}

openings() { printf '[Event "?"]\n\n%s *\n\n' "$@"; }
play() { plykiln-eval match nnue,nodes=100 nnue,nodes=130 --threads 1 --json "$@"; }

test_a_small_book_gives_one_pair_an_opening_and_no_verdict() {
    openings '1. e4' '1. d4' '1. c4' >book.pgn
    for _ in first resumed; do
        expect_exit 4 play --sprt 0,20 --book book.pgn --pgn games.pgn --out out
        assert_json stdout '.games == 6 and .verdict == "undecided" and .exhausted and .games_repeated == 32'
        assert_equal "$(grep -c '^\[Event' games.pgn)" 6
    done
    expect_exit 0 play --games 7 --book book.pgn
    assert_json stdout '.games == 6 and .games_repeated == 1'
}

test_duplicates_cuts_and_transpositions_are_one_opening() {
    openings '1. Nf3 Nf6 2. Nc3 a6' '1. Nf3 Nf6 2. Nc3 h6' '1. Nc3 Nf6 2. Nf3' '1. e4' '1. e4' >book.pgn
    expect_exit 0 play --games 10 --book book.pgn --book-plies 3 --max-moves 5
    assert_json stdout '.games == 4'
}

test_players_that_sample_go_on_from_one_opening() {
    openings '1. e4' >book.pgn
    expect_exit 0 plykiln-eval match "$FIXTURES/policy.safetensors,Temperature=1"{,} --nodes 1 --games 40 \
        --book book.pgn --max-moves 5 --json
    assert_json stdout '.games == 40'
}

test_forfeits_give_no_verdict() {
    local match=(plykiln-eval match nnue "$FAULTY crash" --nodes 1 --sprt "0,100" --threads 1)
    expect_error --allow-forfeits "${match[@]}"
    assert_contains stdout '(crash)'
    assert_lacks stdout accepted
    expect_exit 1 "${match[@]}" --json --out out
    assert_json stdout '.verdict == null and .void and .wins > 0'
    plykiln-eval report out -o report.html
    assert_contains report.html '<td>void'
    expect_exit 0 "${match[@]}" --allow-forfeits --json
    assert_json stdout '.verdict == "H1"'
    expect_error --allow-forfeits plykiln-eval tournament nnue "$FAULTY illegal" --nodes 1 --games 2
    assert_contains stdout '(illegal_move)'
    expect_error --allow-forfeits plykiln-eval puzzles "$FAULTY crash" "$FIXTURES/suite.epd" --json
    assert_json stdout '.total == 1'
}

test_one_forfeit_in_twenty_games_is_borne() {
    cat >once <<'ENGINE'
#!/usr/bin/env bash
mkdir crashed 2>/dev/null && exec "$ROOT/tests/uci/support/faulty-engine" crash
exec plykiln-engine
ENGINE
    chmod +x once
    local match=(plykiln-eval match nnue uci:./once --nodes 1 --max-moves 1 --threads 1 --json)
    expect_exit 0 "${match[@]}" --games 20
    assert_json stdout '.forfeits == {crash: 1}'
    rmdir crashed
    expect_exit 1 "${match[@]}" --games 18
}

test_a_net_that_does_not_load_never_has_another_play_for_it() {
    printf '%s\n' 'setoption name EvalFile value typo' 'go nodes 1' ucinewgame 'go nodes 1' \
        'setoption name EvalFile value nnue' 'go nodes 1' | plykiln-engine >answers
    [[ $(awk '/^bestmove/ { print $2 }' answers | xargs) == '0000 0000 '[a-h]* ]] || fail "$(cat answers)"
    local player=uci:plykiln-engine,EvalFile=typo.safetensors
    expect_error typo.safetensors plykiln-eval match $player nnue --nodes 1 --games 2 --allow-forfeits
    expect_error typo.safetensors plykiln-eval puzzles $player "$FIXTURES/suite.epd"
    expect_error typo.safetensors plykiln-pgn2bin label "$FIXTURES/shards" --engine plykiln-engine \
        --option EvalFile=typo.safetensors --nodes 1 --threads 1 -o labelled
    [[ ! -e labelled ]]
    expect_error nowhere plykiln-eval match uci:plykiln-engine,SyzygyPath=nowhere nnue --nodes 1 --games 2
}

test_a_player_that_cannot_play_neither_ties_nor_empties_a_folder() {
    local match=(plykiln-eval match --nodes 1 --games 2 --max-moves 1 --threads 1 --out out nnue)
    expect_error typo "${match[@]}" uci:plykiln-engine,EvalFile=typo
    "${match[@]}" uci:plykiln-engine
    cp -r out before
    expect_error typo "${match[@]}" uci:plykiln-engine,EvalFile=typo --force
    diff -r before out
}

test_stockfish_is_heard_when_it_lacks_its_net() {
    need_program stockfish
    expect_exit 1 plykiln-eval match uci:stockfish,EvalFile=typo.nnue nnue --nodes 1 --games 2
    assert_contains stderr ERROR
}

test_no_value_head_means_no_score() {
    local engine="plykiln-engine --net $FIXTURES/policy.safetensors"
    plykiln-pgn2bin label "$FIXTURES/shards" --engine "$engine" --nodes 1 --threads 1 -o labelled
    plykiln-pgn2bin dump labelled >rows.csv
    assert_equal "$(tail -n +2 rows.csv | cut -d, -f4 | grep -cv -e '^$' -e '#')" 0 "evals"
    plykiln-eval match "uci:$engine"{,} --nodes 1 --games 2 --draw 1,1,10 --max-moves 3 --pgn games.pgn
    assert_contains games.pgn "the move limit"
    assert_lacks games.pgn +0.00
}

test_a_new_net_behind_a_script_does_not_resume() {
    cp "$FIXTURES/policy.safetensors" net
    printf '#!/bin/sh\nplykiln-engine --net net\n' >wrapper
    chmod +x wrapper
    local match=(plykiln-eval match uci:./wrapper nnue --nodes 1 --games 2 --max-moves 2 --out out)
    "${match[@]}"
    "${match[@]}"
    cp "$ROOT/tests/model/format-1.safetensors" net
    expect_error 'another program or net behind the first engine' "${match[@]}"
}

test_a_folder_of_runs_is_reported_with_the_settings_that_differ() {
    local train=(plykiln-train "$ROOT/tests/train/plain.ini" --data "$FIXTURES/shards" --steps 2 --threads 1)
    "${train[@]}" --set train.lr=0.01 --out runs/a
    "${train[@]}" --set train.lr=0.02 --seed 7 --init-from runs/a/last.h5 --out 'runs/<b>'
    cp -r "$ROOT/tests/eval/match-v1" runs/a/gate
    expect_exit 0 plykiln-eval report runs runs/a -o report.html --json
    assert_json stdout '.runs == 2 and .results == 1'
    assert_json stdout '.differing_settings | map_values(sort) ==
        {"train.lr": ["0.01", "0.02"], "train.seed": ["1", "7"], "--init-from": [null, "runs/a/last.h5"]}'
    assert_contains report.html '<td>train.lr</td>'
    assert_lacks report.html 'runs/<b>'
}

run_tests
