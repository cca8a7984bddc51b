#!/usr/bin/env bash
# Labels: what is clear is read, what is not is refused, and what is left out is named.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

readonly LABELS=$ROOT/tests/pgn2bin/labels
readonly ROOK_W='4k3/8/8/8/8/8/8/R3K3 w - - 0 1' ROOK_B='4k3/8/8/8/8/8/8/R3K3 b - - 0 1'

# expected.json has the rows that python-chess gives for the intended moves and labels.
test_each_kind_of_file_gives_its_expected_rows() {
    local file counts options rows checked=0
    while IFS=$'\t' read -r file counts rows options; do
        eval "convert '$LABELS/$file' --strict $options"
        assert_contains stdout "$counts"
        assert_equal "$(column 1-9)" "$rows" "$file"
        checked=$((checked + 1))
    done < <(jq -r 'to_entries[] | select(.value.rows) | [.key, (.value |
        "\"games_kept\": \(.games_kept), \"positions\": \(.positions), \"evals\": \(.evals),",
        (.rows | join(" ")), .options)] | @tsv' "$LABELS/expected.json")
    assert_equal $checked 30
}

# Prints the ids that are in both splits of `shards`.
ids_in_both_splits() {
    local split
    for split in train val; do
        plykiln-pgn2bin dump shards --split $split | tail -n +2 | cut -d, -f10 | sort -u
    done | sort | uniq -d
}

test_rows_of_one_game_stay_on_one_side_in_any_order() {
    local file=$LABELS/31-split-leak.csv
    expect_exit 0 plykiln-pgn2bin "$file" --val-fraction 0.5 --json -o shards
    assert_json stdout '.games_kept == 6 and .positions == 48 and .val_games > 0 and .val_games < 6'
    { head -n 1 "$file" && tail -n +2 "$file" | sort -t, -k3; } >shuffled.csv
    expect_exit 0 plykiln-pgn2bin shuffled.csv --val-fraction 0.5 --json --force -o shards
    assert_json stdout '.games_kept > 40 and .val_positions > 0 and .val_positions < 48'
    assert_equal "$(ids_in_both_splits)" ''
    plykiln-pgn2bin merge shards --val-fraction 0.5 --seed 5 --force -o shards
    assert_equal "$(ids_in_both_splits)" ''
}

test_an_open_comment_does_not_swallow_the_next_game() {
    convert "$LABELS/32-comment-swallows-a-game.pgn"
    assert_json stdout '.skipped == {unclosed: 1, bad_text: 1}'
    assert_equal "$(column 2,3,5)" 'd2d4,1/2-1/2, d7d5,1/2-1/2,'
}

test_a_plain_file_cut_between_moves_is_named() {
    local cut=$LABELS/33-cut-mid-game.pgn
    convert "$cut"
    assert_json stdout '.results == 0 and .unread == {ending: 1}'
    expect_error 'may be cut short' plykiln-pgn2bin "$cut" --strict -o strict
    { game '1. e4 1-0' && cat "$cut"; } >two.pgn
    convert two.pgn
    assert_json stdout '.games_kept == 1 and .skipped == {cut_short: 1}'
    expect_error 'two.pgn:5: the file is cut short' plykiln-pgn2bin two.pgn --strict -o strict
    { game '1. e4' Result=1-0 && cat "$cut"; } >none-close.pgn
    convert none-close.pgn --strict
    assert_json stdout '.results == 11'
}

test_a_position_with_several_lines_keeps_the_best_of_the_deepest() {
    convert "$LABELS/34-one-row-a-line.csv" --strict
    assert_equal "$(column 4,7)" '-900,c8g4 #1,a1a8'
    assert_json stdout '.skipped == {other_line: 2}'
    printf '%s\n' fen,line,depth,cp "$ROOK_B,"{e8e7\,9\,400,e8f8\,20\,620,e8d7\,20\,600,e8d8\,12\,100} >lines.csv
    convert lines.csv
    assert_equal "$(column 4,7)" 600,e8d7
    echo '{"evals":[{"depth":9,"pvs":[{"cp":1,"line":"e1e2"}]},{"depth":30,"pvs":[{"line":"e1h1 e8e7","cp":700},{"cp":2,"line":"e1d1"}]}],"fen":"4k3/8/8/8/8/8/8/4K2R w K -"}' >evals
    convert evals
    assert_equal "$(column 4,7)" 700,e1g1
}

test_positions_are_found_under_any_name() {
    convert "$LABELS/35-board-column.csv" --strict
    assert_equal "$(column 1,2)" '4k3/8/8/8/8/8/4P3/4K3 w - - 0 1,e2e4'
    printf '%s\n' before,after,cp "$ROOK_W,$ROOK_B,500" >two.csv
    expect_error '2 columns hold positions; choose one with --column fen=NAME' plykiln-pgn2bin two.csv -o out
    convert two.csv --column fen=after
    assert_equal "$(column 1,4)" "$ROOK_B,500"
    expect_error 'no column for --column eval=sf' plykiln-pgn2bin two.csv --column eval=sf -o out
    expect_exit 2 plykiln-pgn2bin two.csv --column colour=cp -o out
}

test_moves_that_led_to_their_rows_become_the_moves_played() {
    printf '%s\n' move,fen,cp 'Ra2,4k3/8/8/8/8/8/R7/4K3 b - - 1 1,510' 'Ke7,8/4k3/8/8/8/8/R7/4K3 w - - 2 2,520' \
        'Ra3,8/4k3/8/8/8/R7/8/4K3 b - - 3 2,530' >after.csv
    convert after.csv
    assert_equal "$(column 2,4)" 'e8e7,510 a2a3,520 ,530'
}

test_a_doubtful_column_is_refused_with_the_option_that_settles_it() {
    local header cells cause option want
    while IFS='|' read -r header cells cause option want; do
        { echo "$header" && for cell in $cells; do echo "$ROOK_B;$cell"; done; } >table.csv
        expect_error "$cause" plykiln-pgn2bin table.csv -o out
        assert_contains stderr "${option%% *}"
        # shellcheck disable=SC2086
        convert table.csv $option
        assert_equal "$(column 3,4)" "$want" "$cells"
    done <<'CASES'
fen;eval|2.0 -1.0|could be centipawns or pawns|--eval-unit pawns|,200 ,-100
fen;eval|0.5 350 1.25 40|mix what look like|--eval-unit cp|,1 ,350 ,1 ,40
fen;cp|0.35 -1.2|named centipawns but look like pawns|--eval-unit pawns|,35 ,-120
fen;eval|-500 -510 -520 -530 -540|from the mover's side|--eval-side mover|,500 ,510 ,520 ,530 ,540
fen;result|1 0|a loss or a draw|--result-zero draw|1-0, 1/2-1/2,
fen;result|-1 -1 -1 -1 -1|from the mover's side|--result-side mover|1-0, 1-0, 1-0, 1-0, 1-0,
fen;score|1 1|evals or results|--column result=score|1-0, 1-0,
CASES
}

test_grouped_thousands_go_by_the_rest_of_their_column() {
    printf '%s\n' 'fen;cp' "$ROOK_W;"{600,1.300} >grouped.csv
    printf '%s\n' 'fen;cp' "$ROOK_W;"{600.25,1.300} >averaged.csv
    convert grouped.csv averaged.csv --strict
    assert_equal "$(column 4)" '600 1300 600 1'
}

test_the_movers_evals_are_told_though_some_go_against_the_material_for_both() {
    printf '%s\n' fen,eval "$ROOK_W,"{500,510,520,-10,-20} "$ROOK_B,"{-5{0..5}0,10} >movers.csv
    expect_error "from the mover's side" plykiln-pgn2bin movers.csv -o out
    printf '%s\n' fen,eval "$ROOK_W,"{-5{0..5}0,10} "$ROOK_B,"{-5{0..5}0,10} >sacrifices.csv
    convert sacrifices.csv
    assert_equal "$(column 4)" "-500 -510 -520 -530 -540 -550 10 -500 -510 -520 -530 -540 -550 10"
}

test_a_column_that_changes_its_meaning_late_ends_the_run() {
    { echo fen,eval && seq 9000 | sed "s|.*|$ROOK_W,2|"; } >late.csv
    echo "$ROOK_W,2.5" >>late.csv
    expect_error 'late.csv:9002: the eval 2.5 suggests pawns' plykiln-pgn2bin late.csv -o out
}

test_doubtful_comments_are_left_out_until_an_option_settles_them() {
    local text kind option want
    while IFS='|' read -r text kind option want; do
        game "$text" >game.pgn
        convert game.pgn
        assert_json stdout ".evals == 0 and (.unread | keys) == [\"$kind\"]"
        expect_error "$option" plykiln-pgn2bin game.pgn --strict -o strict
        # shellcheck disable=SC2086
        convert game.pgn --strict $option
        assert_equal "$(column 4)" "$want" "$text"
    done <<'CASES'
e4 {[%eval 35]} e5 *|eval_unit|--eval-unit cp| 35
e4 {0.31/12 5} e5 {0.25/13 4} *|eval_side|--eval-side white|31 25
e4 {+1.00/9} e5 {+1.01/9} a3 {+1.02/9} a6 {+1.03/9} b3 {+1.04/9} b6 {+1.05/9} c3 {+1.06/9} *|eval_side|--eval-side white|100 101 102 103 104 105 106
CASES
}

test_mates_and_clocks_in_other_programs_terms() {
    local text tag fields want
    while IFS='|' read -r text tag fields want; do
        game "$text" "$tag" >game.pgn
        convert game.pgn --strict
        assert_equal "$(column "$fields")" "$want" "$text"
    done <<'CASES'
e4 {+M5/9 0.1s} e5 {-M4/9 0.1s} *|Round=1|4|#3 #2
e4 {+M3/9} e5 {-M2/9} d4 {+M2/9} *|Round=1|4|#3 #2 #2
{[%evp 0,2,32767,-29997,20]} e4 e5 d4 *|Round=1|4| #-2 20
e4 {[%eval -M1]} e5 {[%eval 32764,9]} d4 *|Round=1|4| #-1 #2
e4 {[%clk 1:29]} *|TimeControl=5400+30|8,9|5340,classical
e4 {[%clk 2:58]} *|TimeControl=180+2|8,9|178,blitz
e4 {[%clk 0:01:28]} *|TimeControl=90+30|8,9|88,rapid
e4 *|TimeControl=90+30|9|
CASES
}

test_what_looks_like_a_label_but_is_not_read_is_named_and_fails_strict() {
    local content named unread
    while IFS='|' read -r content named unread; do
        # shellcheck disable=SC2059
        printf "${content//FEN/$ROOK_W}\n" >input
        convert input
        assert_json stdout ".unread == $unread"
        assert_contains stderr "$named"
        expect_error "$named" plykiln-pgn2bin input --strict -o strict
    done <<'CASES'
fen,result\nFEN,1-0\nFEN,banana|input:3: the result "banana" was not read|{result: 1}
fen,sf\nFEN,500|input:1: the column "sf" was not read|{column: 1}
fen,cp,win_prob\nFEN,500,0.9|the column "win_prob"|{column: 1}
moves,white_elo\ne4,strong|the rating "strong"|{rating: 1}
FEN am Ra2;\nFEN am Ra3;|input:1: the operation "am"|{opcode: 2}
[Result "won"]\n1. e4 *|the result "won"|{result: 1}
1. e4 {[%%wdl 1 2 3]} *|the comment command "wdl"|{command: 1}
1. e4 {[%%eval soon]} *|the eval "soon"|{eval: 1}
1. e4 {Eval: 0.4} e5 {depth=9, score=-35} d4 {Score: 2-1, and mate in 3} *|the eval "Eval: 0.4"|{eval: 2}
1. e4 {[%%clk 1:30]} *|the clock "1:30"|{clock: 1}
1. e4 {[%%best e2e5]} *|e2e5|{best_move: 1}
CASES
    printf '%s\n' fen,sf "$ROOK_W,500" >input
    convert input --strict --column eval=sf
    assert_json stdout '.evals == 1'
    convert input --strict --column ignore=sf
}

test_results_that_lichess_lists_as_wrong_are_dropped() {
    {
        game '1. e4 1-0' UTCDate=2021.03.12 Site=https://lichess.org/abcdefgh
        game '1. f3 e5 2. g4 Qh4# 0-1' UTCDate=2021.03.12
        game '1. d4 1-0' UTCDate=2021.03.13
        game '1. c4 1-0' Date=2021.03.12 Site=London
    } >games.pgn
    convert games.pgn
    assert_json stdout '.results_dropped == 1'
    assert_equal "$(column 3)" ' 0-1 0-1 0-1 0-1 1-0 1-0'
}

test_a_match_converts_with_its_scores() {
    plykiln-eval match nnue,nodes=200 nnue,nodes=50 --games 2 --threads 1 --pgn match.pgn >/dev/null
    convert match.pgn --strict
    # Each comment is the mover's score of the position before the move.
    grep -oE '[+-]M?[0-9.]+/[0-9]+' match.pgn | awk -F/ '/M/ { sub(/\+?M/, "", $1); print "#" $1; next }
        { printf "%.0f\n", $1 * 100 + 0 }' | sed 's/^-0$/0/' >written
    plykiln-pgn2bin dump shards | awk -F, 'NR > 1 && $4 != "" { mate = sub(/#/, "", $4)
        print (mate ? "#" : "") ($1 ~ / b / ? 0 - $4 : $4) }' >stored
    (($(wc -l <written) > 20)) || fail "the match has no scores"
    diff written stored
}

run_tests
