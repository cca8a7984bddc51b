#!/usr/bin/env bash
# Other trainers' formats, read from bytes that follow their specifications, and written back.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

setup() {
    plykiln-pgn2bin "$ROOT/tests/shard/v2.pgn" --val-fraction 0 -o mixed
    game '{[%eval 0.2]} 1. e4 {[%eval 0.3]} e5 {[%eval -0.4]} 2. Nf3 {[%eval 0.1]} Nc6 1-0' >game.pgn
    plykiln-pgn2bin game.pgn game.pgn game.pgn --val-fraction 0 -o three
}

# shellcheck disable=SC2001,SC2059
bytes() { printf "$(sed 's/ *\(..\)/\\x\1/g' <<<"$*")"; }
readonly ZEROS='00 00 00 00 00 00 00 00 00 00 00 00 00 00'

# Each is a king on e1 with a rook on h1 against a king on e8.
test_records_put_together_by_hand() {
    bytes "90 00 00 00 00 00 00 10  35 0d $ZEROS  f4 01 02 04 04 00 00 00" >bullet
    convert bullet
    assert_equal "$(column 1-4)" '4k3/8/8/8/8/8/8/4K2R w - - 0 1,,1-0,500'
    local marlin="90 00 00 00 00 00 00 10  65 0d $ZEROS  40 03 14 00 f4 01 01 00"
    bytes "$marlin" >record
    convert record --format marlin --pawn-value 200
    assert_equal "$(column 1-4)" '4k3/8/8/8/8/8/8/4K2R w K - 3 20,,1/2-1/2,250'
    bytes "$marlin  c4 81 f4 01  3c 0d fc 7c  00 00 00 00" >viri.binpack
    convert viri.binpack
    assert_equal "$(column 2,4)" 'e1g1,500 e8e7,#2'
    # O-O at +5; then Ke7, the second of five king moves, with a score that differs by -1.
    bytes "42 49 4e 50 23 00 00 00  10 00 00 00 00 00 00 90  da 0b $ZEROS  84 1c 00 0a 80 26 00 03 00 01  21" >binpack
    convert binpack
    assert_equal "$(column 1-4)" '4k3/8/8/8/8/8/8/4K2R w K - 3 20,e1g1,1-0,5 4k3/8/8/8/8/8/8/5RK1 b - - 4 20,e8e7,1-0,6'
}

test_plain_text_chains_and_hides_its_fillers() {
    printf 'fen %s\nmove %s\nscore %s\nply 0\nresult %s\ne\n' '4k3/8/8/8/8/8/8/4K2R w K - 3 20' e1g1 32002 1 \
        '4k3/8/8/8/8/8/8/5RK1 b - - 4 20' e8e7 -31996 -1 >data
    printf 'fen 4k3/8/8/8/8/8/8/4K2R w K - 3 20\nmove e1g1\n' >>data
    convert data
    assert_equal "$(moves) $(column 2-4)" 'e1g1 e8e7 e8e7,1-0,#2'
    assert_contains stderr 'data:13: wanted one line each'
}

test_a_file_cut_short_or_damaged_keeps_its_sound_games() {
    local format
    for format in binpack bullet viri; do
        plykiln-pgn2bin dump "$FIXTURES/three" --format $format | head -c -3 >cut.$format
        convert cut.$format
        assert_json stdout '.positions >= 8 and .skipped == {cut_short: 1}'
        expect_error "$format: byte " plykiln-pgn2bin cut.$format --strict -o strict
    done
    printf '\xff' | dd of=cut.bullet bs=1 seek=$((9 * 32 + 26)) conv=notrunc status=none
    convert cut.bullet
    assert_contains stderr 'bullet: byte 288: the result is not 0, 1 or 2; skipped as bad_record'
    { plykiln-pgn2bin dump "$FIXTURES/three" --format binpack && echo 'no chunk here'; } >trailing
    expect_error 'no chunk of a binpack starts here' plykiln-pgn2bin trailing -o out
}

test_chunks_are_read_loose_joined_or_in_their_tar() {
    plykiln-pgn2bin dump "$FIXTURES/three" --format lc0 -o chunks.tar
    tar -xf chunks.tar
    cat training.*.gz >joined.gz
    local input
    for input in chunks.tar 'training.*.gz' joined.gz; do
        # shellcheck disable=SC2086
        convert $input --strict
        assert_json stdout '.games_kept == 3 and .evals == 12'
    done
    gunzip training.1.gz
    printf '\x03' | dd of=training.1 bs=1 seek=4 conv=notrunc status=none
    expect_error "input format 3" plykiln-pgn2bin training.1 -o out
    printf '\x04' | dd of=training.1 conv=notrunc status=none
    expect_error "lc0's V4 records" plykiln-pgn2bin training.1 -o out
}

test_what_a_format_cannot_hold_is_counted_and_never_made_up() {
    expect_exit 0 plykiln-pgn2bin dump "$FIXTURES/mixed" --format binpack --json -o data
    assert_json stdout '.written == 3 and .left_out == {no_result: 1, no_eval: 3, chess960: 2}'
    assert_contains stderr 'binpack cannot hold the 3 positions that have no eval'
    game '1. e4 *' >bare.pgn
    convert bare.pgn
    expect_error '--fill writes a draw' plykiln-pgn2bin dump shards --format bullet -o none
    [[ ! -e none ]] || fail "an empty file was left"
    plykiln-pgn2bin dump shards --format bullet --fill -o filled
    convert filled
    assert_equal "$(column 3,4)" 1/2-1/2,0
}

test_pgn_keeps_hidden_and_lone_positions() {
    plykiln-pgn2bin dump "$FIXTURES/mixed" --format pgn | plykiln-pgn2bin --strict --val-fraction 0 -o again >/dev/null
    cmp again/train-00000.bin "$FIXTURES/mixed/train-00000.bin"
}

test_rows_of_one_player_come_back_with_the_moves_between() {
    game '1. e4 e5 2. Nf3 Nc6 3. Bb5 1-0' White=me >game.pgn
    convert game.pgn --player me --own-moves
    plykiln-pgn2bin dump shards >rows.csv
    convert rows.csv --strict
    assert_equal "$(moves)" 'e2e4 e7e5 g1f3 b8c6 f1b5'
    plykiln-pgn2bin dump shards | cmp - rows.csv
}

test_a_long_table_comes_back_as_its_games_with_or_without_ids() {
    plykiln-pgn2bin "$SAMPLE" --max-games 150 --val-fraction 0 -o games >/dev/null
    plykiln-pgn2bin dump games --format uci >want
    plykiln-pgn2bin dump games >rows.csv
    cut -d, -f1-9 rows.csv >no-ids.csv
    for table in no-ids.csv rows.csv; do
        convert $table --strict --threads 2
        plykiln-pgn2bin dump shards --format uci | cmp - want
    done
    plykiln-pgn2bin dump shards | cmp - rows.csv
}

test_real_files_convert_and_are_written_back_as_they_were() {
    need_corpus
    local real=$PLYKILN_CORPUS/formats
    convert "$real/ep1.binpack" --strict
    assert_equal "$(column 2,4,11)" 'c2c4,-201,68 d4d3,-254,69 g2b7,-220,70'
    plykiln-pgn2bin dump shards --format binpack | cmp - "$real/ep1.binpack"
    convert "$real/batch.bf" --strict
    plykiln-pgn2bin dump shards --format bullet -o back.bf
    assert_equal "$(cmp -l back.bf "$real/batch.bf" | awk '($1 - 1) % 32 < 29' | wc -l)" 0 'differing bytes, spare ones apart'
    convert "$real/small.binpack" --strict
    assert_json stdout '.games_kept == 4304 and .bytes_out / .positions < 5.5'
    plykiln-pgn2bin verify shards
    convert "$real"/lc0-chunks/training.*.gz --strict
    assert_json stdout '.games_kept == 24 and .visits == 3233'
    plykiln-pgn2bin verify shards
    expect_error "lc0's V4 records" plykiln-pgn2bin "$real/lc0-chunks/v4-game_000000.gz" -o out
}

run_tests
