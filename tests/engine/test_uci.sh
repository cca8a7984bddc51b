#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

SEARCHES=(policy beam puct alphabeta)

setup() { make_tiny_net; }

# talk LINE...: one session, which ends with the input. The answers are in the file stdout.
talk() {
    printf '%s\n' "$@" >input
    expect_exit 0 timeout 120 plykiln-engine --net "$FIXTURES/net.safetensors" --option Hash=4 <input
}

count_lines() { grep -c -- "$1" stdout || true; }
assert_matches() { grep -qE -- "$1" stdout || fail "no line matches '$1':"$'\n'"$(tail stdout)"; }

test_lists_its_options() {
    talk uci
    for name in EvalFile Search Temperature Threads Hash MultiPV Ponder "Move Overhead" SyzygyPath \
        UCI_ShowWDL UCI_Chess960 UCI_LimitStrength UCI_Elo; do
        assert_contains stdout "option name $name type"
    done
    assert_equal "$(tail -n 1 stdout)" uciok
}

test_counts_moves() {
    talk "position startpos moves e2e4" "go perft 3"
    assert_equal "$(tail -n 1 stdout)" "Nodes searched: 13160"
}

test_moves_at_once_without_time() {
    for search in "${SEARCHES[@]}"; do
        talk "setoption name Search value $search" "position fen 7k/8/8/8/8/8/r7/7K w - -" \
            "go wtime 0 btime 0" "go wtime -20 btime 500" "go infinite" stop "go movetime 0"
        assert_equal "$(count_lines '^bestmove h1g1')" 4 "$search"
        assert_equal "$(grep -B 1 ^bestmove stdout | grep -c ' score ')" 4 "$search"
    done
}

test_takes_thousands_of_plies() {
    talk "position fen qk6/8/8/8/8/8/8/6K1 w - - moves $(printf 'g1f1 b8c8 f1g1 c8b8 %.0s' {1..1500})" \
        d "go nodes 50"
    assert_contains stdout "Fen: qk6/8/8/8/8/8/8/6K1 w - - 6000 3001"
    assert_contains stdout "score cp 0 "
}

test_names_bad_input_and_goes_on() {
    talk "position fen 8/8/8/8/8/8/8/4K3 w - -" "position fen 4k3/8/8/8/8/8/8/K3R3 w - -" \
        "position startpos moves e2e4 e2e4" frobnicate "setoption name Nonsense value 1" \
        "setoption name Hash value lots" "setoption name EvalFile value absent.safetensors" \
        "setoption name SyzygyPath value absent-folder" "$(head -c 1100000 /dev/zero | tr '\0' x)" \
        "setoption name EvalFile value <empty>" "position startpos moves e2e4" "go nodes 2 sideways"
    for text in "Black has no king" "Black is in check" "illegal move 'e2e4' at ply 2" \
        "unknown command 'frobnicate'" "unknown option 'Nonsense'" "Hash takes a whole number" \
        absent.safetensors absent-folder "skipped a line" "unknown word 'sideways'"; do
        assert_matches "^info string .*$text"
    done
    assert_matches '^bestmove .[78]'
}

test_has_no_move_after_a_refused_position() {
    local good="position fen 7k/8/8/8/8/8/r7/7K w - -"
    for bad in "fen 4k3/8/8/8/8/8/8/K3R3 w - -" "startpos moves e2e4 e2e4" starpos \
        "startpos $(head -c 1100000 /dev/zero | tr '\0' ' ') moves e2e4"; do
        talk "$good" "position $bad" "go nodes 2" "go infinite" stop "go perft 1" d "$good" "go nodes 2"
        assert_equal "$(awk '/^bestmove/ { print $2 }' stdout | xargs)" "0000 0000 h1g1" "${bad:0:40}"
        assert_equal "$(count_lines 'the last position was refused')" 4 "${bad:0:40}"
    done
}

# The searches are limited, but only `stop` and `quit` can end them in time.
test_hears_stop_and_quit_behind_a_command_that_must_wait() {
    talk "setoption name Search value alphabeta" "go depth 99" ucinewgame \
        "setoption name MultiPV value 2" "position startpos moves e2e4" isready stop \
        "go depth 1" "position startpos moves d2d4" d "go depth 99" "position startpos" quit
    assert_equal "$(grep -oE '^(readyok|bestmove|Fen)' stdout | xargs)" \
        "readyok bestmove bestmove Fen bestmove"
    assert_matches 'multipv 2 .* pv .[78]'
    assert_contains stdout "3P4/8/PPP1PPPP"
}

test_accepts_loose_text() {
    talk $'\xef\xbb\xbf  setoption  name   move   OVERHEAD  value 5 \rsetoption name search value Policy\r' \
        $'setoption name uci_showwdl value true\r' $'position   fen  7k/8/8/8/8/8/r7/7K\tw - -\r' \
        $'go  nodes  1\r'
    assert_lacks stdout "info string"
    assert_matches ' wdl [0-9]+ [0-9]+ [0-9]+ '
    assert_contains stdout "bestmove h1g1"
}

test_has_no_move_when_the_game_is_over() {
    talk "position startpos moves f2f3 e7e5 g2g4 d8h4" "go depth 3" \
        "position fen 7k/5Q2/8/8/8/8/8/K7 b - -" "go movetime 100"
    assert_equal "$(count_lines '^bestmove 0000$')" 2
    assert_contains stdout "score mate 0"
}

test_holds_its_move_while_pondering_or_infinite() {
    local line
    for search in policy alphabeta; do
        coproc ENGINE { plykiln-engine --net "$FIXTURES/net.safetensors" --option Search=$search; }
        for commands in "go infinite/stop" "go ponder wtime 1 btime 1/ponderhit"; do
            echo "${commands%/*}" >&"${ENGINE[1]}"
            read -r -t 60 line <&"${ENGINE[0]}"
            echo isready >&"${ENGINE[1]}"
            until [[ $line == readyok ]]; do
                [[ $line != bestmove* ]] || fail "$search moved before ${commands#*/}"
                read -r -t 60 line <&"${ENGINE[0]}"
            done
            echo "${commands#*/}" >&"${ENGINE[1]}"
            until [[ $line == bestmove* ]]; do read -r -t 60 line <&"${ENGINE[0]}"; done
        done
        echo quit >&"${ENGINE[1]}"
        wait
    done
}

test_ends_an_endless_search_with_the_input() {
    talk "setoption name Search value alphabeta" "setoption name Threads value 3" "go infinite"
    assert_equal "$(count_lines ^bestmove)" 1
}

test_writes_castling_as_asked() {
    local position="position fen r3k3/8/8/8/8/8/8/4K2R w Kq -"
    talk "$position" "go nodes 5 searchmoves e1g1" "setoption name UCI_Chess960 value true" \
        "go searchmoves e1h1 nodes 5"
    assert_equal "$(awk '/^bestmove/ { print $2 }' stdout | xargs)" "e1g1 e1h1"
}

test_refuses_a_damaged_net() {
    head -c 2000 "$FIXTURES/net.safetensors" >cut.safetensors
    expect_error cut.safetensors plykiln-engine --net cut.safetensors </dev/null
}

test_bench_repeats_its_node_count() {
    for run in 1 2; do
        plykiln-engine bench --net "$FIXTURES/net.safetensors" --option Search=alphabeta --depth 2 \
            --nodes 300 >"bench$run"
    done
    grep -qE '^[0-9]+ nodes [0-9]+ nps$' bench1
    assert_equal "$(cut -d ' ' -f 1 bench2)" "$(cut -d ' ' -f 1 bench1)"
}

test_starts_without_the_training_libraries() {
    ldd "$(command -v plykiln-engine)" >libraries
    for name in hdf5 libmpi libcuda libcublas; do assert_lacks libraries $name; done
}

run_tests
