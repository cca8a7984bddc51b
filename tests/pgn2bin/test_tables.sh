#!/usr/bin/env bash
# plykiln-pgn2bin on CSV and EPD.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

readonly ROOK='4k3/8/8/8/8/8/8/4K2R w K - 0 1' BACK_RANK='6k1/5ppp/8/8/8/8/r7/4R1K1 b - - 0 1'

test_movetext_column() {
    printf '%s\n' 'Event,Result,WhiteElo,BlackElo,Opening,TimeControl,AN' \
        ' Blitz ,1-0,1901.0,1850,"Open, sharp",300+0,1. e4 { [%eval 0.2] } 1... e5 { [%eval #-3] } 2. f4 1-0' >games.csv
    convert games.csv
    assert_equal "$(column 2-6,9)" 'e2e4,1-0,,1901,1850,blitz e7e5,1-0,20,1901,1850,blitz f2f4,1-0,#-3,1901,1850,blitz'
}

test_bare_moves_however_the_table_is_saved() {
    local rows=('id,winner,increment_code,white_rating,black_rating,moves' 'a,black,15+2,1500,1191,d4 d5' 'b,draw,3+0,1322,,e4') file
    printf '%s\n' "${rows[@]}" >plain
    printf '%s\r\n' 'Games of July' '' "${rows[@]//,/;}" ';;;;;' >titled
    printf '%s\n' "${rows[@]//,/$'\t'}" | iconv -t UTF-16 >unicode
    printf '"%s"\n' "${rows[@]//,/ \", \"}" | gzip >quoted
    printf '%s\n' "${rows[@]:0:2}" 'MOVES,White Rating,Winner,Increment Code' 'e4,1322,draw,3+0' >joined
    for file in plain titled unicode quoted joined; do
        convert $file
        assert_equal "$(column 2,3,5,6,9)" 'd2d4,0-1,1500,1191,rapid d7d5,0-1,1500,1191,rapid e2e4,1/2-1/2,1322,,blitz' $file
    done
}

test_whole_pgn_in_a_cell() {
    printf '%s\n' 'fen,pgn' "$ROOK,\"[Event \"\"x\"\"]" '[WhiteElo ""1200""]' '' '1. e4 1-0"' >games.csv
    convert games.csv
    assert_equal "$(column 2,3,5)" e2e4,1-0,1200
}

test_evaluations() {
    printf '%s\n' FEN,Evaluation "$ROOK,"{+36,-68.0,#+3,#-1,'"1,250"',0.35,} 'not a position,5' >evals.csv
    convert evals.csv
    assert_json stdout '.games_kept == 6 and .positions == 6 and .evals == 5 and .skipped == {bad_fen: 1, bad_row: 1}'
    assert_contains stderr 'evals.csv:7: the evaluation "0.35" is neither whole centipawns'
    assert_equal "$(column 2,4)" ',36 ,-68 ,#3 ,#-1 ,1250 ,'
    assert_equal "$(plykiln-pgn2bin dump shards --format uci | sort -u)" "fen $ROOK"
}

test_puzzles_with_and_without_a_header() {
    local file
    echo "00a,$BACK_RANK,a2b2 e1e8,400,80,90,10,mate mateIn1,https://example.org/x," >bare
    { echo PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags && cat bare; } >ten
    sed '1s/$/,DailyDate/; 2s/$/,/' ten >eleven
    echo "$BACK_RANK;a2b2 e1e8;400" >three
    for file in bare ten eleven three; do
        convert $file
        assert_equal "$(column 2,5,7)" 'a2b2,, e1e8,,e1e8' $file
    done
}

test_epd() {
    printf '%s\n' '# A suite' "${ROOK% 0 1} bm O-O; id \"a, b\";" "$BACK_RANK ce -50;" "$ROOK ;D1 15" '8/8/8/8/8/8/8/8 w - -' >suite.epd
    convert suite.epd
    assert_equal "$(column 4,7)" ',e1g1 50, ,'
    assert_contains stderr 'suite.epd:5: '
    echo "$ROOK; bm O-O; id \"a\";" >glued.epd
    convert glued.epd
    assert_equal "$(column 7)" e1g1
}

test_epd_that_names_rook_files_keeps_its_castling_rights() {
    printf '%s\n' '4k3/8/8/8/8/8/8/RK6 w A - bm O-O-O;' '4k3/8/8/8/8/8/8/RK6 w Q -' >suite.epd
    convert suite.epd
    assert_equal "$(column 1,7)" '4k3/8/8/8/8/8/8/RK6 w Q - 0 1,b1a1 4k3/8/8/8/8/8/8/RK6 w - - 0 1,'
}

test_a_damaged_row_costs_no_other() {
    printf '%s\n' name,moves,result 'a,e4 e4,1-0' 'b,c,d4,1-0' 'd,"c4,1-0' 'e,,1-0' 'f,Nf3,1-0' >games.csv
    convert games.csv
    assert_json stdout '.skipped == {empty: 1, illegal_move: 1, bad_row: 2}'
    assert_contains stderr 'games.csv:3: the row has 4 cells and the header 3'
    assert_contains stderr 'games.csv:4: a quote in this row is never closed'
    assert_equal "$(moves)" g1f3
    expect_error 'games.csv:2: illegal move' plykiln-pgn2bin games.csv --strict -o strict
}

test_a_doubtful_cell_is_not_half_read() {
    printf '%s\n' id,moves 'a,1. e4 1-0 1. d4 0-1' 'b,1. c4 1-0 {resigned}' >games.csv
    printf '%s\n' 'FEN;Evaluation' "$ROOK;"{0\,125,-0\,125,10\,250} >pawns.csv
    convert games.csv pawns.csv
    assert_json stdout '.skipped == {bad_row: 1}'
    assert_contains stderr 'games.csv:2: the cell holds more than one game'
    assert_equal "$(column 2,4)" 'c2c4, ,13 ,-13 ,1025'
}

test_a_row_cut_short_is_not_a_game() {
    { echo id,moves && seq -f '%g,e4 e5 Nf3 Nc6' 3000; } | gzip | head -c 3000 >part || true
    convert part
    assert_json stdout '.games_kept > 0 and .positions == 4 * .games_kept and .skipped == {cut_short: 1}'
}

test_no_usable_column_lists_both_kinds() {
    printf '%s\n' id,white_rating,opening a1,1500,Slav >games.csv
    expect_error 'wanted AN, moves, movetext, pgn or FEN, but found id, white_rating, opening' plykiln-pgn2bin games.csv -o out
}

run_tests
