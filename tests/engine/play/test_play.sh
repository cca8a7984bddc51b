#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

setup() { make_tiny_net; }

play() { plykiln-engine play --net "$FIXTURES/net.safetensors" --level 1 "$@"; }

test_a_game_on_a_terminal() {
    python3 "$ROOT/tests/engine/play/terminal.py" "$FIXTURES/net.safetensors"
}

test_a_piped_game_is_plain_and_pgn_extract_reads_it() {
    need_program pgn-extract
    printf '%s\r\n' f3 e7e5 g4 Qh4 'save my game.pgn' | play --side both >screen
    assert_lacks screen $'\033'
    assert_contains screen " 4  . . . . . . P q"
    assert_contains screen "Black wins by checkmate, 0-1."
    pgn-extract --quiet --checkmate -Wuci "my game.pgn" >extracted
    assert_contains extracted "f2f3 e7e5 g2g4 d8h4 0-1"
}

test_files_are_kept_and_bad_lines_cost_nothing() {
    echo mine >game.pgn
    printf '%s\n' 'save game.pgn' 'save no/such/folder' 'new junk' "$(printf '%09000d' 0)" 'level 9' |
        play >screen
    for text in "game.pgn exists" no/such/folder "bad FEN" "longer than" "level takes"; do
        assert_contains screen "$text"
    done
    expect_error --force play --pgn game.pgn </dev/null
    expect_error no/such play --pgn no/such/game.pgn </dev/null
    assert_lacks stdout "Type a move"
    expect_exit 2 play --fen junk </dev/null
    assert_equal "$(<game.pgn)" mine
    printf '%s\n' d4 'save! game.pgn' | play >screen
    assert_contains game.pgn "1. d4 "
}

test_a_new_game_does_not_cost_the_last() {
    printf '%s\n' e4 resign new new d4 d5 new | play --side both --pgn games.pgn >screen
    assert_equal "$(grep '^1\.' games.pgn | xargs)" '1. e4 1-0 1. d4 d5 *'
}

test_a_level_ends_the_chance_in_a_ratings_moves() {
    { echo level 1 && printf 'hint\n%.0s' {1..12}; } | play --rating 1500 --option Search=policy >screen
    assert_equal "$(grep '^Hint' screen | uniq -c | awk '{ print $1 }')" 12 "runs of one hint"
}

run_tests
