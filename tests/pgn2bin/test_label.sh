#!/usr/bin/env bash
# plykiln-pgn2bin label, with Stockfish and with an engine that misbehaves.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

setup() { need_program stockfish; }
label() { expect_exit 0 plykiln-pgn2bin label source --engine stockfish --threads 1 --json "$@"; }

test_evals_are_from_whites_side_with_best_moves() {
    {
        game '1. f3 e5 2. g4 a6 *'
        game '1... Kd7 *' 'FEN=4k3/8/8/8/8/8/8/QQ2K3 b - - 0 1'
        game '1. O-O-O *' Variant=Chess960 'FEN=2rkr3/2p1p3/8/8/8/8/8/RK6 w A - 0 1'
    } | plykiln-pgn2bin --val-fraction 0 -o source
    label --depth 4 -o shards
    assert_json stdout '.positions == 6 and .evals == 6'
    plykiln-pgn2bin verify shards
    plykiln-pgn2bin dump shards >rows.csv
    assert_contains rows.csv ',a7a6,,#-1,,,d8h4,'
    assert_contains rows.csv ',b1a1,,#1,,,b1a1,'
    grep -qE ',e8d7,,(#[0-9]+|[0-9]{3,}),' rows.csv || fail "two queens do not favour White: $(cat rows.csv)"
}

test_quiet_positions_and_random_moves() {
    # In the second position the king is in check, and takes the queen.
    game '1. Qd7+ Kxd7 2. Kd2 Ke6 3. Ke3 *' 'FEN=4k3/p7/8/8/8/8/P7/3QK3 w - - 0 1' | plykiln-pgn2bin -o source
    label --depth 3 --quiet -o shards
    assert_equal "$(column 2)" 'd1d7 e1d2 d7e6 d2e3'
    label --depth 3 --skip-plies 3 --random-moves 1 --force -o shards
    assert_equal "$(column 2)" '  d7e6 d2e3'
    assert_json stdout '.games_kept == 3 and .evals == 4'
    label --depth 1 --random-moves 0.0157 --force -o shards
    assert_json shards/manifest.json '.origin.settings.random_moves_ppm == 15700'
}

test_depth_0_is_the_engines_static_eval() {
    {
        game '1. d4 Nf6 2. c4 e6 3. g3 Be7 4. Bg2 O-O 5. a3 *'
        game '1. O-O-O a6 *' Variant=Chess960 'FEN=4k3/pp5r/8/8/8/8/PP3PP1/RK6 w A - 0 1'
    } | plykiln-pgn2bin --val-fraction 0 -o source
    label --depth 0 --quiet -o shards
    assert_json stdout '.evals == 9'
    plykiln-pgn2bin dump shards | tail -n +2 | cut -d, -f1 | sed 's/.*/position fen &\neval/' | stockfish |
        awk '/^Final evaluation/ { print $3 * 100 }' >static
    plykiln-pgn2bin dump shards | tail -n +2 | cut -d, -f4 | paste - static >pairs
    assert_equal "$(awk 'NF == 2 && ($1 - $2) ^ 2 < 2' pairs | wc -l)" 9 "agreements in $(cat pairs)"
}

test_depth_0_settles_captures() {
    game '1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxe5+ Be7 5. Qxf6 a6 *' | plykiln-pgn2bin --val-fraction 0 -o source
    label --depth 0 -o shards
    plykiln-pgn2bin dump shards >rows.csv
    assert_contains rows.csv ',h5e5,,#1,,,h5f7,'
    grep -qE ',f8e7,,-[0-9]{3,},,,c6e5,' rows.csv || fail "the queen is not taken: $(cat rows.csv)"
    label --depth 0 --quiet --force -o shards
    assert_equal "$(column 2)" 'e7e5 d1h5 b8c6 f1c4 g8f6 e5f6'
    # Our engine never names quiescence's captures.
    expect_exit 0 plykiln-pgn2bin label source --engine plykiln-engine --depth 0 --quiet --force -o shards
    assert_equal "$(column 2)" 'e7e5 d1h5 b8c6 f1c4 g8f6 e5f6'
}

test_depth_0_does_not_depend_on_what_was_played_from_a_position_before() {
    {
        game '1. e4 e5 2. Nf3 Nc6 3. Ba6 Nb8 4. Bf1 Nc6 5. Ba6 bxa6 *'
        game '1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 *'
    } | plykiln-pgn2bin --val-fraction 0 -o source
    label --depth 0 -o shards
    plykiln-pgn2bin dump shards | grep '^r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w' | cut -d, -f4 >evals
    assert_equal "$(awk '$1 > 0 && $1 < 100' evals | wc -l)" 3 "level scores in $(xargs <evals)"
}

test_depth_0_names_what_it_cannot_do() {
    game '1. e4 e5 *' | plykiln-pgn2bin --val-fraction 0 -o source
    local run=(plykiln-pgn2bin label source --threads 1 --depth 0 --force -o out --engine)
    expect_error 'ignores "go searchmoves"' "${run[@]}" "$ROOT/tests/uci/support/faulty-engine terse"
    printf 'fen,cp\n4k3/8/8/8/8/8/8/Q3K3 w - -,900\n' | plykiln-pgn2bin --force -o source
    expect_exit 1 "${run[@]}" stockfish
    assert_contains stderr 'left out 1 positions with no game'
}

test_labelling_nothing_or_over_the_source_fails() {
    game '1. e4 e5 *' | plykiln-pgn2bin --val-fraction 0 -o source
    expect_error 'no position of 1 games' plykiln-pgn2bin label source --engine stockfish --threads 1 --depth 1 --skip-plies 9 -o none
    expect_exit 2 plykiln-pgn2bin label source/train-00000.bin --engine stockfish --threads 1 --depth 1 --force -o source
    plykiln-pgn2bin verify source
}

# flaky N: Stockfish, but its input ends at the Nth search.
write_flaky_engine() {
    cat >flaky <<'ENGINE'
#!/usr/bin/env bash
while read -r line; do
    [[ $line == go* ]] && ((++searches == $1)) && break
    echo "$line"
done | stockfish
ENGINE
    chmod +x flaky
}

test_a_stopped_run_resumes_to_the_same_labels() {
    plykiln-pgn2bin "$SAMPLE" --max-games 120 --val-fraction 0.1 -o source
    local flags=(--nodes 250 --fraction 0.02 --random-moves 0.5)
    label "${flags[@]}" --threads 2 -o whole
    write_flaky_engine
    expect_error 'the same command resumes' plykiln-pgn2bin label source --engine './flaky 200' --ahead 1 --threads 1 "${flags[@]}" -o parts
    plykiln-pgn2bin verify parts --json >info.json
    assert_json info.json '.complete == false and .origin.games_done > 0 and .positions > 0'
    expect_error 'another "nodes"' plykiln-pgn2bin label source --engine stockfish --threads 1 "${flags[@]}" --nodes 9 -o parts
    label "${flags[@]}" -o parts
    for split in train val; do
        cmp <(plykiln-pgn2bin dump whole --split $split) <(plykiln-pgn2bin dump parts --split $split)
    done
}

test_a_signal_saves_and_stops() {
    plykiln-pgn2bin "$SAMPLE" --max-games 5 -o source
    plykiln-pgn2bin label source --engine "$ROOT/tests/uci/support/faulty-engine stall" --depth 1 --threads 1 -o out 2>stderr &
    until [[ -e out/manifest.json ]]; do sleep 0.05; done
    kill $!
    ! wait $! || fail "an unfinished run reported success"
    assert_contains stderr 'interrupted; 0 of 5 games are saved'
}

test_so_does_a_hangup() {
    plykiln-pgn2bin "$SAMPLE" --max-games 5 -o source
    env --default-signal=HUP plykiln-pgn2bin label source --depth 1 --threads 1 -o out \
        --engine "$ROOT/tests/uci/support/faulty-engine stall" 2>stderr &
    until [[ -e out/manifest.json ]]; do sleep 0.05; done
    kill -HUP $!
    ! wait $! || fail "an unfinished run reported success"
    assert_contains stderr 'interrupted; 0 of 5 games are saved'
}

test_faults_and_wrong_usage() {
    plykiln-pgn2bin "$SAMPLE" --max-games 1 -o source
    local faulty=(plykiln-pgn2bin label source --threads 1 --depth 1 --force -o out --engine)
    expect_error 'illegal move' "${faulty[@]}" "$ROOT/tests/uci/support/faulty-engine illegal"
    expect_error 'out of luck' "${faulty[@]}" "$ROOT/tests/uci/support/faulty-engine crash"
    expect_error no-such-engine "${faulty[@]}" no-such-engine
    expect_exit 2 plykiln-pgn2bin label source --engine stockfish -o out
    expect_exit 2 plykiln-pgn2bin label source --engine stockfish --depth 1 --force -o source/
}

run_tests
