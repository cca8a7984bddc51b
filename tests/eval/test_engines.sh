#!/usr/bin/env bash
# Matches and puzzles with UCI engines: Stockfish, and engines that misbehave.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

FAULTY="uci:'$ROOT/tests/uci/support/faulty-engine'"
STOCKFISH=uci:stockfish,Hash=1

# eventually COMMAND...: waits up to a minute for it to succeed.
eventually() {
    local _
    for _ in {1..1200}; do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}

has_lines() { [[ -f $1 ]] && (($(wc -l <"$1") >= $2)); }
all_dead() { ! ps -o stat= -p "$(paste -sd, "$1")" | grep -qv Z; }

# replays FILE GAMES: pgn-extract finds that many games, all legal.
replays() {
    need_program pgn-extract
    pgn-extract -s --nobadresults -o replayed.pgn "$1" 2>complaints
    assert_equal "$(grep -c '^\[Result ' replayed.pgn)" "$2" "games replayed"
    [[ ! -s complaints ]] || fail "$(cat complaints)"
}

test_the_verdict_is_the_exit_code() {
    need_program stockfish
    local flags=(--sprt "0,100" --threads 1 --resign "2,400" --json)
    expect_exit 0 plykiln-eval match $STOCKFISH,nodes=3000 $STOCKFISH,nodes=100 "${flags[@]}" --pgn games.pgn
    assert_json stdout '.verdict == "H1" and .wins > .losses and .llr > 2.94 and .forfeits == {}'
    replays games.pgn "$(jq .games stdout)"
    expect_exit 3 plykiln-eval match $STOCKFISH,nodes=100 $STOCKFISH,nodes=3000 "${flags[@]}"
    assert_json stdout '.verdict == "H0"'
}

test_chess960_games_replay() {
    need_program stockfish
    expect_exit 4 plykiln-eval match $STOCKFISH $STOCKFISH,tc=60+1,nodes=500 --nodes 500 --chess960 \
        --games 6 --max-moves 25 --sprt 0,5 --threads 1 --pgn games.pgn --json
    assert_json stdout '.verdict == "undecided" and .games == 6 and .forfeits == {}'
    assert_contains games.pgn O-O
    assert_contains games.pgn '[BlackTimeControl "60+1"]'
    replays games.pgn 6
}

test_each_fault_forfeits_under_its_own_cause() {
    local row fault cause termination
    echo "4k3/8/8/8/8/8/4P3/4K3 w - -" >book.epd
    for row in "crash|crash|abandoned" "stall,movetime=1|stall|stalled connection" "flood|flood|output flood" \
        "illegal|illegal_move|illegal move" "late,tc=0.5|time|time forfeit"; do
        IFS='|' read -r fault cause termination <<<"$row"
        # The opponent knows one move, so the faulty engine is asked in both games of a pair.
        expect_exit 0 plykiln-eval match "$FAULTY $fault" "$FAULTY terse" --nodes 1 --games 2 --book book.epd \
            --threads 2 --pgn games.pgn --force --json --allow-forfeits
        assert_json stdout ".forfeits == {$cause: 2} and .forfeits_by_player[1] == {} and .wins == 0"
        assert_equal "$(grep -cF "[Termination \"$termination\"]" games.pgn)" 2
    done
}

test_the_timeout_is_a_duration() {
    expect_exit 0 plykiln-eval match "$FAULTY crash" "$FAULTY crash" --nodes 1 --games 2 --timeout 2m --allow-forfeits
}

test_a_crashed_engine_is_restarted_and_leaves_nothing_behind() {
    expect_exit 0 plykiln-eval match "$FAULTY crash pids" "$FAULTY crash pids" --nodes 1 --games 6 --threads 1 --allow-forfeits
    assert_contains stdout "3 (crash)"
    assert_contains stdout "not enough data"
    assert_contains stderr "out of luck"
    has_lines pids 12
    eventually all_dead pids
}

test_no_child_outlives_a_killed_runner() {
    local signal
    for signal in KILL TERM; do
        plykiln-eval match "$FAULTY stall $signal.pids" "$FAULTY stall $signal.pids" --depth 9 --threads 2 &
        eventually has_lines $signal.pids 8
        ! all_dead $signal.pids || fail "the engines did not start"
        kill -$signal $!
        wait $! && fail "exit 0 after SIG$signal"
        eventually all_dead $signal.pids
    done
}

test_a_player_that_cannot_play_is_an_error() {
    expect_error "cannot start no-such-engine" plykiln-eval match uci:no-such-engine "$FAULTY terse" --nodes 1 --pgn games.pgn
    [[ ! -e games.pgn ]] || fail "an empty PGN was left"
    expect_error "no.h5" plykiln-eval match no.h5 "$FAULTY terse" --nodes 1
    expect_exit 2 plykiln-eval match "$FAULTY terse" "$FAULTY terse" --nodes 1 --chess960
    assert_contains stderr "no option 'UCI_Chess960'"
    expect_exit 2 plykiln-eval match "$FAULTY terse,Skil=1" "$FAULTY terse" --nodes 1
    assert_contains stderr "no option 'Skil'"
    expect_exit 0 plykiln-eval match "$FAULTY illegal >oops; touch oops" "$FAULTY illegal" --nodes 1 --games 2 --allow-forfeits
    [[ ! -e oops ]] || fail "a shell read the command"
}

match_on_small_disk() {
    (ulimit -f 1 && plykiln-eval match "$FAULTY illegal" "$FAULTY illegal" --nodes 1 --threads 1 "$@" 2>&1) | tail -n 1 >&2
}

test_a_full_disk_leaves_whole_games() {
    expect_error "cannot write games.pgn" match_on_small_disk --pgn games.pgn
    replays games.pgn "$(grep -c '^\[Event' games.pgn)"
    assert_equal "$(tail -n 2 games.pgn | grep -cE '(1-0|0-1)$')" 1
}

test_a_rebuilt_engine_or_a_new_net_does_not_resume() {
    cp "$ROOT/tests/uci/support/faulty-engine" engine
    echo 1 | tee weights.nnue >log.txt
    local file command=(plykiln-eval match "uci:./engine illegal,Log File=weights.nnue"
        "$FAULTY illegal,Log File=log.txt" --nodes 1 --games 2 --threads 1 --out out --allow-forfeits)
    expect_exit 0 "${command[@]}"
    echo 2 >log.txt
    expect_exit 0 "${command[@]}"
    assert_contains stdout "2 from an earlier run"
    for file in engine weights.nnue; do
        echo "# changed" >>$file
        expect_error "another build or net of the first engine" "${command[@]}"
        expect_exit 0 "${command[@]}" --force --json
        assert_json stdout '.games_resumed == 0'
    done
}

test_another_result_is_neither_replaced_nor_left_standing() {
    local players=("$FAULTY illegal" "$FAULTY crash" --nodes 1 --threads 1 --out out --allow-forfeits)
    mkdir out && echo '{"mine": 1}' >out/result.json
    expect_error "--force" plykiln-eval tournament "${players[@]}" --games 2
    assert_json out/result.json '.mine == 1'
    expect_exit 0 plykiln-eval tournament "${players[@]}" --games 2 --force
    expect_error "not the result of a match" plykiln-eval match "${players[@]}" --games 2
    assert_json out/result.json '.kind == "tournament"'

    plykiln-eval match "${players[@]}" --games 100000 --force 2>/dev/null &
    eventually has_lines out/games.jsonl 3
    kill -KILL $!
    wait $! || true
    [[ ! -e out/result.json ]] || fail "the earlier result outlived its games"
}

test_games_on_standard_output_come_alone() {
    expect_exit 0 plykiln-eval match "$FAULTY illegal" "$FAULTY illegal" --nodes 1 --games 2 --pgn - --json --allow-forfeits
    assert_lacks stdout '"wins"'
    assert_contains stderr '"wins"'
    replays stdout 2
}

test_names_stay_text() {
    local name='<script>"it'\''s" & \ }'
    expect_exit 0 plykiln-eval match "$FAULTY illegal,name=$name" "$FAULTY illegal,name=caf"$'\xe9\n' \
        --nodes 1 --games 2 --out "$name" --pgn games.pgn --json --allow-forfeits
    assert_equal "$(jq -r '.players[0]' stdout)" "$name"
    assert_contains games.pgn '[White "<script>\"it'\''s\" & \\ }"]'
    expect_exit 0 plykiln-eval tournament "$FAULTY illegal,name=$name" "$FAULTY crash" --nodes 1 --games 2 --out t --allow-forfeits
    expect_exit 0 plykiln-eval report "$name" t -o report.html
    assert_lacks report.html "<script"
    assert_contains report.html '&#60;script&#62;&#34;it&#39;s&#34; &#38; \ }'
    assert_contains report.html café
    replays games.pgn 2
}

test_files_of_format_version_1_open() {
    cp -r "$ROOT/tests/eval/match-v1" out
    expect_exit 0 plykiln-eval report out -o report.html
    assert_contains report.html "accept H1"
    local command=(plykiln-eval match "uci:stockfish,nodes=500" "uci:stockfish,nodes=50" --games 2 --max-moves 3 --out out)
    expect_exit 0 "${command[@]}" --json
    assert_json stdout '.games_resumed == 2 and .draws == 2'
    sed -i -E 's/"version": ?1/"version": 2/' out/games.jsonl out/result.json
    expect_error "format version 2" "${command[@]}"
    expect_error "format version 2" plykiln-eval report out -o other.html
}

test_a_puzzle_needs_its_whole_line_or_a_mate() {
    need_program stockfish
    local two_rooks="6k1/p4ppp/8/8/8/8/8/1R1R2K1 b - - 0 1" doubled="r5k1/p4ppp/8/8/8/8/4R3/4R1K1 b - - 0 1"
    cat >puzzles.csv <<END
PuzzleId,FEN,Moves,Rating,Themes
one-mate,$two_rooks,a7a6 b1b8,650,mate mateIn1
other-mate,$two_rooks,a7a6 d1d8,700,mate mateIn1
whole-line,$doubled,a7a6 e2e8 a8e8 e1e8,1250,mate mateIn2
half-line,r5k1/p4pp1/7p/8/8/8/r3Q3/4R1K1 b - - 0 1,a7a6 e2a2 a8e8 g1h1,1900,quiet
damaged,$doubled,a7a6 e2e9,1000,mate
END
    expect_exit 0 plykiln-eval puzzles $STOCKFISH puzzles.csv --depth 6 --threads 1 --list-failed --json
    assert_json stdout '.solved == 3 and .total == 4 and .skipped == 1 and .failed == ["half-line"]'
    assert_json stdout '.by_rating["600-799"].solved == 2 and .by_theme.mate.total == 3'
    assert_contains stderr "puzzles.csv:6"
}

test_suites_have_best_moves_and_moves_to_avoid() {
    local start="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -"
    printf "$start %s\n" 'bm d4 e4;' 'bm d4; id "b";' 'am e4; id "c";' 'am f3;' >suite.epd
    expect_exit 0 plykiln-eval puzzles "$FAULTY terse" suite.epd --list-failed --json
    assert_json stdout '.solved == 2 and .total == 4 and .failed == ["b", "c"]'
    expect_exit 0 plykiln-eval puzzles "$FAULTY crash" suite.epd --json --allow-forfeits
    assert_json stdout '.solved == 0 and .forfeits == {crash: 4}'
}

run_tests
