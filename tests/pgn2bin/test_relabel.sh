#!/usr/bin/env bash
# Labels are neither lost nor mixed, and no one position holds the rest up.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

label() { plykiln-pgn2bin label source --threads 1 --json "$@"; }

# dies-at PATTERN [ENGINE]: an engine whose input ends at a line that matches, while `armed` exists.
write_engine() {
    cat >dies-at <<'ENGINE'
#!/usr/bin/env bash
while read -r line; do
    [[ -e armed && $line == *$1* ]] && break
    echo "$line"
done | "${2:-plykiln-engine}"
ENGINE
    chmod +x dies-at
    touch armed
}

test_force_keeps_the_old_labels_until_the_new_are_whole() {
    game '1. e4 e5 2. Nf3 *' | plykiln-pgn2bin -o source
    label --engine plykiln-engine --nodes 1 -o out
    plykiln-pgn2bin dump out >before
    write_engine
    expect_exit 1 label --engine './dies-at nodes' --nodes 500 --force -o out
    plykiln-pgn2bin dump out | cmp - before
    expect_exit 1 label --engine plykiln-engine --nodes 9 --skip-plies 9 --force -o out
    plykiln-pgn2bin dump out | cmp - before
    expect_exit 1 label --engine './dies-at nodes' --nodes 500 --force -o out
    rm armed
    expect_exit 0 label --engine './dies-at nodes' --nodes 500 --force -o out
    assert_contains stderr resuming
    label --engine plykiln-engine --nodes 500 -o fresh
    cmp <(plykiln-pgn2bin dump out) <(plykiln-pgn2bin dump fresh)
    [[ ! -e out/.replacement ]]
}

test_another_net_behind_the_same_name_does_not_resume() {
    game '1. e4 *' | plykiln-pgn2bin -o source
    printf '#!/bin/sh\nexec plykiln-engine --net net\n' >wrapper
    chmod +x wrapper
    local how
    for how in 'plykiln-engine --net net' ./wrapper 'plykiln-engine|--option|EvalFile=net'; do
        IFS='|' read -ra engine <<<"$how"
        cp "$ROOT/tests/model/format-1.safetensors" net
        label --engine "${engine[@]}" --nodes 1 --force -o out
        label --engine "${engine[@]}" --nodes 1 -o out
        cp "$ROOT/tests/model/format-1-nnue.safetensors" net
        expect_error 'another "engine_' label --engine "${engine[@]}" --nodes 1 -o out
    done
    label --engine 'plykiln-engine --net nnue' --nodes 1 --force -o out
    expect_error 'another "engine_' label --engine 'plykiln-engine --net human' --nodes 1 -o out
}

test_a_position_that_kills_the_engine_is_left_out() {
    need_program stockfish
    {
        game '1. e4 e5 *'
        game '1. Kd2 Kd7 2. Qa7+ *' 'FEN=4k3/8/8/8/8/8/8/QQQ1K3 w - - 0 1'
        game '1. d4 d5 *'
    } | plykiln-pgn2bin --val-fraction 0 -o source
    write_engine
    for ahead in 1 16; do
        expect_exit 0 label --engine './dies-at 3k4 stockfish' --depth 3 --ahead $ahead -o out$ahead
        assert_json stdout '.positions == 6 and .positions_refused == 1'
        assert_contains stderr 8/3k4/8
    done
    cmp <(plykiln-pgn2bin dump out1) <(plykiln-pgn2bin dump out16)
}

test_an_engine_that_fails_on_many_positions_is_a_failure() {
    plykiln-pgn2bin "$SAMPLE" --max-games 1 -o source
    write_engine
    expect_error 'over 5%' label --engine './dies-at b?KQkq' --nodes 1 -o out
    plykiln-pgn2bin info out --json | jq -e '.complete == false'

    label --engine plykiln-engine --nodes 2 --force -o out
    plykiln-pgn2bin dump out >before
    expect_error 'over 5%' label --engine './dies-at b?KQkq' --nodes 1 --force -o out
    plykiln-pgn2bin dump out | cmp - before
    rm armed
    expect_exit 0 label --engine './dies-at b?KQkq' --nodes 1 --force -o out
    assert_json stdout '.positions_refused == 0'
}

run_tests
