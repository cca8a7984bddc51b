#!/usr/bin/env bash
# What OpenBench asks of an engine: its way of building, `bench` and `genfens`.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

fens() { sed -n 's/^info string genfens //p' "$1"; }

test_genfens_gives_distinct_playable_openings_by_seed() {
    plykiln-engine "genfens 20 seed 18446744073709551615 book None " quit >first
    plykiln-engine genfens 20 seed 18446744073709551615 | cmp - first
    plykiln-engine "genfens 20 seed 5 book None" quit >second
    { fens first && fens second; } >openings.epd
    assert_equal "$(sort -u openings.epd | wc -l)" 40
    assert_equal "$(cut -d ' ' -f 2 openings.epd | sort -u | xargs)" "b w"
    plykiln-engine selfplay --book openings.epd --games 40 --max-plies 1 --nodes 1 -o games.pgn 2>log
    assert_lacks log skipped
    assert_equal "$(sed -n 's/^\[FEN "\(.*\)"\]/\1/p' games.pgn | sort)" "$(sort openings.epd)"
}

test_genfens_starts_from_a_book() {
    echo '4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - 0 1' >book.epd
    plykiln-engine "genfens 1 seed 1 book book.epd plies 0" quit >out
    assert_equal "$(fens out)" "$(cat book.epd)"
    expect_error absent.epd plykiln-engine "genfens 1 seed 1 book absent.epd" quit
    expect_exit 2 plykiln-engine "genfens 1 seed" quit
}

test_make_builds_one_file_with_the_net_inside() {
    [[ ${PLYKILN_BIN:-$ROOT/bin} -ef $ROOT/bin ]] || skip "the programs under test are not this checkout's"
    cp "$ROOT/tests/model/format-1-nnue.safetensors" 0A1B2C3D
    local want
    want=$(plykiln-engine bench --depth 4 --net 0A1B2C3D --json | jq .nodes)
    make -s -C "$ROOT" EXE="$PWD/engine" EVALFILE="$PWD/0A1B2C3D"
    rm 0A1B2C3D
    assert_equal "$(./engine bench --depth 4 | cut -d ' ' -f 1)" "$want"
    make -s -C "$ROOT" EXE="$PWD/plain"
    assert_equal "$(./plain bench --depth 4 --json | jq .nodes)" "$(plykiln-engine bench --depth 4 --json | jq .nodes)"
    echo rubbish >bad
    expect_exit 2 make -s -C "$ROOT" EXE="$PWD/broken" EVALFILE="$PWD/bad"
    [[ ! -e broken ]] || fail "an engine with no net was left"
}

run_tests
