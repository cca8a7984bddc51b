#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

setup() { make_tiny_net; }

selfplay() {
    plykiln-engine selfplay --net "$FIXTURES/net.safetensors" --games 4 --nodes 12 --max-plies 20 "$@"
}

test_games_carry_evals_and_visits_into_shards() {
    selfplay --threads 1 -o games.pgn --json >played.json
    assert_json played.json '.games == 4 and .positions > 40'
    assert_equal "$(grep -o %visits games.pgn | wc -l)" "$(jq .positions played.json)"
    plykiln-pgn2bin games.pgn -o shards --strict --json >read.json
    assert_json read.json ".games_kept == 4 and .evals >= $(jq '.positions - 4' played.json)"
}

test_games_depend_on_the_seed_and_not_on_threads() {
    selfplay --threads 1 -o one.pgn
    selfplay --threads 3 -o - >three.pgn
    selfplay --threads 1 --seed 2 -o other.pgn
    assert_equal "$(sort three.pgn)" "$(sort one.pgn)"
    assert_equal "$(grep -h '^\[FEN' one.pgn other.pgn | sort -u | wc -l)" 8
}

test_a_net_with_no_value_head_writes_no_evals() {
    make_policy_only_net "$FIXTURES/shards"
    selfplay --net policy.safetensors --threads 1 -o games.pgn
    assert_contains games.pgn '[Round "4"]'
    assert_lacks games.pgn %eval
}

test_keeps_an_existing_file() {
    echo precious >games.pgn
    expect_error --force selfplay -o games.pgn
    expect_error absent.safetensors selfplay --net absent.safetensors --force -o games.pgn
    assert_equal "$(cat games.pgn)" precious
}

loop() {
    "$ROOT/scripts/selfplay-loop" "$ROOT/tests/model/tiny.ini" "$FIXTURES/net.safetensors" loop \
        --games 3 --nodes 4 --steps 3 --gate-games 2 --threads 1 "$@"
}

test_the_loop_resumes_and_promotes() {
    loop --rounds 1 >table
    assert_equal "$(tail -n 1 table | cut -f 1,5)" $'1\tundecided'
    cmp loop/best.safetensors "$FIXTURES/net.safetensors"

    # Two games never pass a gate, so the verdict is planted.
    echo promoted >loop/round-001/verdict
    touch -d 2001-01-01 loop/round-001/games.pgn
    loop --rounds 2 >table
    assert_equal "$(date -r loop/round-001/games.pgn +%Y)" 2001
    cmp loop/round-002/incumbent.safetensors loop/round-001/candidate.safetensors
    cmp loop/best.safetensors loop/round-001/candidate.safetensors

    rm loop/round-002/{verdict,candidate.safetensors}
    loop --rounds 2 >again
    cmp table again
}

test_the_loop_takes_shipped_files_by_name() {
    expect_error "another net" bash -c "mkdir loop && touch loop/first.safetensors &&
        '$ROOT/scripts/selfplay-loop' resnet-6x64 resnet loop"
}

# The trainer answers --max-time as it does Ctrl-C.
test_the_loop_gates_no_half_trained_net() {
    mkdir hurried
    ln -s "$(command -v plykiln-engine)" "$(command -v plykiln-pgn2bin)" "$(command -v plykiln-eval)" hurried
    cat >hurried/plykiln-train <<END
#!/usr/bin/env bash
[[ \$1 != *.ini ]] || set -- "\$@" --max-time 0.001s
exec "$(command -v plykiln-train)" "\$@"
END
    chmod +x hurried/plykiln-train
    PLYKILN_BIN=$PWD/hurried expect_error interrupted loop --rounds 1 --steps 1000000
    [[ ! -e loop/round-001/candidate.safetensors ]] || fail "the unfinished net was exported"
}

test_the_loop_improves_a_weak_nnue() {
    local small=(--set define.width=16 --set train.batch=256 --threads 1)
    plykiln-engine selfplay --games 100 --nodes 20 --random-plies 20 --threads 1 -o seed
    plykiln-train nnue-buckets "${small[@]}" --data seed --out weak --steps 150
    plykiln-train export weak/last.h5 -o weak.safetensors
    "$ROOT/scripts/selfplay-loop" nnue-buckets weak.safetensors loop "${small[@]}" --rounds 1 \
        --games 200 --nodes 300 --gate-games 400 --sprt 0,50 >table
    assert_equal "$(tail -n 1 table | cut -f 5)" promoted
    cmp loop/best.safetensors loop/round-001/candidate.safetensors
}

# The incumbent is swapped for an engine that dies at `go`, so the candidate wins every game.
test_the_loop_promotes_no_net_on_forfeits() {
    mkdir rigged
    ln -s "$(command -v plykiln-engine)" "$(command -v plykiln-pgn2bin)" "$(command -v plykiln-train)" rigged
    make_mortal_engine 1
    cat >rigged/plykiln-eval <<END
#!/usr/bin/env bash
exec "$(command -v plykiln-eval)" "\${@/#incumbent.safetensors/uci:$PWD/mortal}"
END
    chmod +x rigged/plykiln-eval
    PLYKILN_BIN=$PWD/rigged expect_exit 1 loop --rounds 1 --gate-games 200 --sprt 0,200
    assert_contains stderr "gave no verdict"
    [[ ! -e loop/round-001/verdict && ! -e loop/best.safetensors ]] || fail "the gate gave a verdict"
    PLYKILN_BIN=$PWD/rigged loop --rounds 1 --gate-games 200 --sprt 0,200 --allow-forfeits >table
    assert_equal "$(tail -n 1 table | cut -f 5)" promoted
}

run_tests
