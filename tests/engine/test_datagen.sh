#!/usr/bin/env bash
# Self-play as a source of data: any engine, books, adjudication, shards, and stopping half way.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

selfplay() { plykiln-engine selfplay --nodes 100 --threads 2 "$@"; }
count() { grep -c -- "$@" || true; }

# stop_after SIGNAL BYTES ARGUMENT...: signals a run once it has written that much, under any name.
stop_after() {
    local pid status=0
    set -m
    plykiln-engine selfplay --nodes 100 --threads 2 "${@:3}" >summary 2>log &
    pid=$!
    while kill -0 $pid && (($(find . -maxdepth 1 -type f -name "games*" -exec cat {} + | wc -c) < $2)); do sleep 0.01; done
    kill "-$1" $pid
    wait $pid || status=$?
    assert_equal $status $((128 + $(kill -l "$1"))) "exit after $1"
}

test_ctrl_c_keeps_the_games_and_the_same_command_resumes() {
    stop_after INT 3000 --games 100000 -o games.pgn
    local kept
    kept=$(count '^\[Round' games.pgn)
    ((kept > 0)) || fail "no game was kept"
    plykiln-pgn2bin games.pgn -o so-far --strict
    assert_contains log "the same command resumes"

    selfplay --games $((kept + 10)) -o games.pgn --json >resumed.json
    assert_json resumed.json ".resumed == $kept and .games == $kept + 10"
    selfplay --games $((kept + 10)) --threads 1 -o whole.pgn
    cmp games.pgn whole.pgn
    assert_equal "$(echo games*)" games.pgn
}

test_a_killed_run_loses_only_a_game_cut_short() {
    stop_after KILL 3000 --games 100000 -o games
    truncate -s -5 games.unfinished
    expect_error "different seed" selfplay --games 9 --seed 2 -o games
    expect_error "different player or option" selfplay --games 9 --option Hash=2 -o games
    expect_error "different limit" selfplay --games 9 --nodes 101 -o games
    local games=$(($(wc -c <games.unfinished) / 50))
    selfplay --games $games -o games --json >resumed.json
    assert_json resumed.json ".resumed > 0 and .games == $games"
    selfplay --games $games -o new/whole
    cmp games/train-00000.bin new/whole/train-00000.bin
}

test_a_journal_of_version_1_resumes() {
    cp "$ROOT/tests/engine/selfplay-v1.unfinished" games.pgn.unfinished
    local net=$ROOT/tests/model/format-1-nnue.safetensors
    selfplay --net "$net" --games 3 -o games.pgn --json >resumed.json
    assert_json resumed.json '.resumed > 0 and .games >= 3'
    plykiln-pgn2bin games.pgn -o shards --strict
}

test_force_starts_again_but_spares_a_strangers_file() {
    stop_after TERM 3000 --games 100000 -o games.pgn
    selfplay --games 2 --seed 2 --force -o games.pgn --json >fresh.json
    assert_json fresh.json '.resumed == 0 and .games == 2'
    echo precious >other.pgn.unfinished
    expect_error "is in the way" selfplay --games 2 --force -o other.pgn
    assert_equal "$(cat other.pgn.unfinished)" precious
}

test_shards_hold_what_the_pgn_does() {
    selfplay --games 12 --val-fraction 0.3 -o direct --json >played.json
    selfplay --games 12 -o games.pgn
    plykiln-pgn2bin games.pgn --val-fraction 0.3 -o converted --strict
    for split in train val; do
        plykiln-pgn2bin dump direct --split $split --format csv >direct.csv
        plykiln-pgn2bin dump converted --split $split --format csv | cmp - direct.csv
        (($(wc -l <direct.csv) > 10)) || fail "no $split positions"
    done
    expect_error --force selfplay --games 1 -o direct
    assert_equal "$(echo direct*)" "direct direct.csv"
}

test_an_engine_plays_as_its_net_does() {
    selfplay --games 4 -o net.pgn
    selfplay --games 4 --engine plykiln-engine --option Hash=16 -o engine.pgn
    assert_contains engine.pgn '[White "plykiln-engine"]'
    assert_equal "$(grep -v '^\[\(White\|Black\) ' engine.pgn)" "$(grep -v '^\[\(White\|Black\) ' net.pgn)"
    expect_exit 2 selfplay --games 1 --engine plykiln-engine --option Hush=1 -o bad.pgn
    expect_error typo selfplay --games 1 --engine plykiln-engine --option EvalFile=typo -o bad.pgn
    expect_exit 2 selfplay --games 1 --engine plykiln-engine --net human -o bad.pgn
    assert_equal "$(echo bad*)" "bad*"
}

test_stockfish_plays_chess960_into_shards() {
    need_program stockfish
    selfplay --engine stockfish --chess960 --games 4 --threads 1 -o shards --json >played.json
    plykiln-pgn2bin dump shards --format pgn >games.pgn
    assert_equal "$(count '^\[Variant "Chess960"\]' games.pgn)" 4
    assert_equal "$(grep -o %eval games.pgn | wc -l)" "$(jq .positions played.json)"
}

test_a_spoilt_game_is_replaced_and_many_are_a_failure() {
    make_mortal_engine 150
    selfplay --engine ./mortal --games 40 --max-plies 5 --threads 1 -o games.pgn --json >played.json
    assert_json played.json '.games == 40 and .spoilt == 1 and .positions == 200'
    make_mortal_engine 8
    expect_error "the engine spoilt 3 of" selfplay --engine ./mortal --games 40 --max-plies 5 --threads 1 -o many.pgn
    [[ ! -e many.pgn ]] || fail "a failed run wrote its output"
    touch mortal.cured
    selfplay --engine ./mortal --games 40 --max-plies 5 -o many.pgn --json >played.json
    assert_json played.json '.games == 40 and .resumed == 3'
}

test_a_book_gives_each_opening_once_and_then_varies_them() {
    printf '%s\n' '4k3/pppp4/8/8/8/8/4PPPP/4K3 w - -' '4k3/4pppp/8/8/8/8/PPPP4/4K3 b - -' >book.epd
    selfplay --book book.epd --games 6 --max-plies 4 -o games.pgn
    grep '^\[FEN' games.pgn | cut -d '"' -f 2 | cut -d ' ' -f 1-4 >starts
    assert_equal "$(head -n 2 starts | sort)" "$(sort book.epd)"
    assert_equal "$(sort -u starts | wc -l)" 6
}

test_games_are_adjudicated_unless_played_out() {
    echo '4k3/7p/8/8/8/8/PPPPPPPP/RNBQKBNR b KQ -' >won.epd
    selfplay --book won.epd --games 1 --resign 1,300 -o - --json 2>won.json >/dev/null
    assert_json won.json '.white_wins == 1 and .positions == 2'
    selfplay --games 2 --draw 1,2,30000 -o - --json 2>drawn.json >/dev/null
    assert_json drawn.json '.draws == 2 and .positions == 8'
    selfplay --games 40 -o - --json 2>usual.json >/dev/null
    selfplay --games 40 --play-out -o - --json 2>whole.json >/dev/null
    assert_json usual.json ".positions < $(jq .positions whole.json)"
}

run_tests
