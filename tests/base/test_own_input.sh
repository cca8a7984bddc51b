#!/usr/bin/env bash
# What holds for every command: inputs survive --force, and no repeated option is lost.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
SAMPLE=$ROOT/data/sample.pgn.zst

# refused INPUT COMMAND...: wrong usage, and INPUT is as it was.
refused() {
    local input=$1
    shift
    cp -rL "$input" before
    expect_exit 2 "$@" --force
    assert_contains stderr 'would destroy the input'
    diff -r "$input" before
    rm -r before
}

test_no_output_replaces_an_input() {
    plykiln-pgn2bin "$SAMPLE" --max-games 20 -o a
    cp -r "$ROOT/tests/train/run-1" run
    cp "$ROOT/tests/model/format-1.safetensors" net
    echo 'rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -' >book
    ln -s a link
    ln book 'same book'
    refused a plykiln-pgn2bin dump a -o a/train-00000.bin
    refused a plykiln-pgn2bin dump link -o run/../a/manifest.json
    # shellcheck disable=SC2094
    refused a plykiln-pgn2bin dump - -o a/train-00000.bin <a/train-00000.bin
    refused a plykiln-pgn2bin a -o link
    refused book plykiln-eval match net,nodes=1 net,nodes=2 --games 2 --book book --pgn 'same book'
    refused net plykiln-eval match net,nodes=1 net,nodes=2 --games 2 --pgn ./net
    refused net plykiln-eval match uci:plykiln-engine,EvalFile=net nnue --nodes 1 --games 2 --pgn net
    refused net plykiln-engine selfplay --net net --games 1 -o net
    refused net plykiln-engine play --net net --pgn net </dev/null
    refused run plykiln-eval report run -o run/metrics.jsonl
    mkdir runs && cp -r run "$ROOT/tests/eval/match-v1" runs
    refused runs plykiln-eval report runs -o runs/run/metrics.jsonl
    refused runs plykiln-eval match nnue nnue --nodes 1 --out runs/match-v1 --pgn runs/match-v1/games.jsonl
    cp -r "$ROOT/tests/engine/fhe/version-1/plain" keys && chmod -R go= keys
    refused keys plykiln-engine fhe encrypt --keys keys --fen "$(<book)" -o keys/secret.key
    refused run plykiln-train export run/last.h5 -o run/last.h5
    refused run plykiln-train "$ROOT/tests/train/plain.ini" --data a --init-from run/last.h5 --steps 1 -o run
}

test_other_files_may_lie_beside_an_input() {
    cp -r "$ROOT/tests/train/run-1" run
    mkdir games && cp "$SAMPLE" games
    for _ in 1 2; do
        plykiln-eval report run -o run/report.html --force
        plykiln-eval match run/last.h5 nnue --nodes 1 --games 2 --max-moves 1 --out run --force
        plykiln-pgn2bin games/sample.pgn.zst --max-games 5 -o games --force
        plykiln-pgn2bin dump games -o games/rows.csv --force
    done
    [[ -s run/report.html && -s games/rows.csv ]]
    cmp "$SAMPLE" games/sample.pgn.zst
}

test_repeated_lists_add_up_and_inputs_are_not_dropped() {
    local control
    for control in 60+0 300+0 900+0; do
        printf '[Event "?"]\n[TimeControl "%s"]\n\n1. e4 *\n\n' $control
    done >games.pgn
    plykiln-pgn2bin games.pgn --speed blitz --speed rapid --val-fraction 0 --json -o unused -o S >out.json
    assert_json out.json '.games_kept == 2'
    [[ ! -e unused ]]
    ! plykiln-eval accuracy human --data nosuch --data S --split all || fail "an input was dropped"
    expect_exit 2 plykiln-eval match nnue nnue --nodes 1 --games 2 --book nosuch --book games.pgn
    assert_contains stderr '--book is given twice'
}

run_tests
