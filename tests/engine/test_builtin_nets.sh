#!/usr/bin/env bash
# The engine as a GUI starts it: with no arguments, on the nets that are built in.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# best_move FEN DEPTH
best_move() {
    printf '%s\n' "position fen $1" "go depth $2" | plykiln-engine | awk '/^bestmove/ { print $2 }'
}

test_wins_material_for_either_side() {
    assert_equal "$(best_move 'q3k3/5ppp/8/3N4/8/8/5PPP/6K1 w - -' 6)" d5c7
    assert_equal "$(best_move '6k1/5ppp/8/8/3n4/8/5PPP/Q3K3 b - -' 6)" d4c2
}

# Each position is played from both sides, so half of the games are ours to win.
test_mates_a_bare_king_with_queen_or_rook() {
    need_program stockfish
    printf '%s w - -\n' 8/8/8/5k2/8/8/8/{Q6K,R6K} {q6k,r6k}/8/8/8/3K4/8/8/8 >endings.epd
    sed -i '3,$s/ w / b /' endings.epd
    local net
    # The second has learned nothing of endings.
    for net in nnue "$ROOT/tests/model/format-1-nnue.safetensors"; do
        plykiln-eval match "uci:plykiln-engine,EvalFile=$net" uci:stockfish --book endings.epd --games 8 \
            --nodes 15000 --threads 1 --json >result.json
        assert_json result.json '.wins == 4'
    done
}

test_the_large_nets_load_by_name_and_take_a_free_queen() {
    local net
    for net in resnet transformer; do
        printf '%s\n' "position startpos moves e2e4 e7e5 g1f3 d8h4" "go nodes 64" |
            plykiln-engine --net "$net" >answer
        assert_contains answer "bestmove f3h4"
        grep -E ' score cp [1-9][0-9]{2,} ' answer >/dev/null || fail "$net sees no lead: $(tail -n 2 answer)"
    done
}

test_lines_stay_in_order_wherever_a_search_is_stopped() {
    for ((nodes = 3000; nodes < 20000; nodes += 700)); do
        printf '%s\n' ucinewgame "position startpos moves e2e4 d7d5 b1c3 e7e5" "go nodes $nodes"
    done | plykiln-engine --option MultiPV=6 --option Hash=1 >answers
    assert_contains answers "multipv 6"
    awk '$9 == "cp" { if ($7 > 1 && $10 > above) print; above = $10 }' answers >misplaced
    assert_lacks misplaced multipv
}

test_bench_counts_the_same_nodes_on_every_instruction_set() {
    expect_exit 0 plykiln-engine bench --depth 4 --json
    assert_json stdout '.nodes > 1000'
    assert_equal "$(PLYKILN_CPU=portable plykiln-engine bench --depth 4 --json | jq .nodes)" \
        "$(jq .nodes stdout)"
}

test_limited_strength_plays_a_usual_first_move_whatever_the_depth() {
    printf '%s\n' "setoption name UCI_LimitStrength value true" "setoption name UCI_Elo value 1500" \
        "setoption name Temperature value 0" "position startpos" "go depth 12" >input
    expect_exit 0 plykiln-engine <input
    grep -qE '^bestmove (e2e4|d2d4)' stdout || fail "an odd first move: $(tail -n 1 stdout)"
    assert_equal "$(grep -c '^info depth 12' stdout || true)" 0
}

run_tests
