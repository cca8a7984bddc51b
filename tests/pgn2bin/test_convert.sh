#!/usr/bin/env bash
# plykiln-pgn2bin on PGN: containers, filters, output and failures.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

setup() {
    zstd -dcq "$SAMPLE" >all.pgn
    awk '/^\[Event / && ++games > 60 { exit } 1' all.pgn >few.pgn
    plykiln-pgn2bin few.pgn --val-fraction 0.2 -o few
}

test_containers_and_encodings_give_the_same_shards() {
    local games=$FIXTURES/few.pgn file
    zstd -q --long=28 <"$games" >long-window
    pzstd -q "$games" -o pzstd
    gzip <"$games" >gz
    bzip2 <"$games" >bz2
    awk '/^\[Event / { name = ++games <= 30 ? "a.pgn" : "b.PGN" } { print >name }' "$games"
    echo '1. e4 *' | tee README.txt >logo.png
    zip -q members.zip README.txt a.pgn logo.png b.PGN
    zip -q -0 -fz stored.zip a.pgn b.PGN
    zip -q - - <"$games" | cat >streamed.zip
    sed 's/$/\r/' "$games" | iconv -t UTF-16 >utf16
    tr '\n' '\r' <"$games" >old-mac
    sed 's/^\[Event /\x00\x1a&/' "$games" >nuls
    for file in long-window pzstd gz bz2 members.zip stored.zip streamed.zip utf16 old-mac nuls; do
        plykiln-pgn2bin --val-fraction 0.2 -o "$file.out" <"$file" >/dev/null
        diff -r "$FIXTURES/few" "$file.out"
    done
}

test_each_member_of_a_zip_is_read_on_its_own() {
    game '1. e4 e5' >a.pgn
    echo '1. d4 *' >readme-games.pgn
    { game '1. c4 *' && game '1. e5 *'; } | iconv -t UTF-16 >wide.pgn
    printf '%s\n' id,name 1,e4 >players.csv
    printf '%s\n' 'moves;winner' 'Nf3;white' >table.csv
    echo 'About these games' >about.txt
    zip -q all.zip about.txt a.pgn readme-games.pgn wide.pgn players.csv table.csv
    convert all.zip --threads 2
    assert_equal "$(moves)" 'e2e4 e7e5,d2d4,c2c4,g1f3'
    assert_json stdout '.skipped == {illegal_move: 1}'
    assert_contains stderr 'all.zip(wide.pgn):7: illegal move'
    assert_contains stderr 'all.zip(players.csv): no column holds games'
    assert_contains stderr 'all.zip(about.txt): holds no games'
    zip -q one.zip players.csv
    expect_error 'one.zip(players.csv): no column' plykiln-pgn2bin one.zip -o out
    zip -q two.zip players.csv about.txt
    expect_error 'no input holds games' plykiln-pgn2bin two.zip -o out
    gzip -k a.pgn
    zip -q nested.zip a.pgn a.pgn.gz
    expect_error 'holds the packed file a.pgn.gz' plykiln-pgn2bin nested.zip -o out
}

test_a_shard_can_be_piped_in() {
    local shard=$FIXTURES/few/val-00000.bin
    plykiln-pgn2bin dump "$shard" >want.csv
    plykiln-pgn2bin merge "$shard" -o - | plykiln-pgn2bin dump - --json -o got.csv >counts
    cmp want.csv got.csv
    assert_json counts ".positions == $(wc -l <got.csv) - 1"
    expect_exit 2 plykiln-pgn2bin dump "$shard" --json
    expect_error 'standard input: the shard is cut short' plykiln-pgn2bin info - < <(head -c 100 "$shard")
}

test_an_open_descriptor_is_written_to_and_never_replaced() {
    echo first >log
    plykiln-pgn2bin dump "$FIXTURES/few" --format uci -o /dev/fd/3 3>>log
    assert_equal "$(wc -l <log)" 61
    expect_exit 2 plykiln-pgn2bin dump "$FIXTURES/few" --format hdf5 -o /dev/fd/3 3>>log
    assert_contains stderr 'HDF5 needs a plain file'
}

test_a_closed_pipe_is_an_error_and_leaves_no_whole_shard() {
    expect_error 'Broken pipe' bash -c "set -o pipefail; plykiln-pgn2bin '$SAMPLE' -o - | head -c 1000 >part"
    expect_error 'cut short' plykiln-pgn2bin verify part
}

test_output_is_the_same_for_any_thread_count() {
    local threads
    pzstd -q -1 "$FIXTURES/all.pgn" -o frames.zst
    for threads in 1 2 5; do
        plykiln-pgn2bin frames.zst frames.zst --max-games 2000 --threads $threads --json -o $threads >$threads.json
        diff -r 1 $threads
        cmp 1.json $threads.json
    done
    assert_json 1.json '.games_read == 2000 and .games_kept == 2000'
}

test_a_download_cut_short_keeps_its_complete_games() {
    local packer kept
    for packer in 'zstd -q' gzip 'zip -q - -'; do
        $packer <"$FIXTURES/few.pgn" >whole
        head -c -4000 whole >part
        convert part
        assert_contains stderr 'part: the file is cut short'
        assert_json stdout '.games_kept > 20 and .games_kept < 60 and .games_read - .games_kept == (.skipped.cut_short // 0)'
        kept=$(moves)
        convert whole --max-games "$(jq .games_kept stdout)"
        assert_equal "$kept" "$(moves)"
        expect_error 'cut short' plykiln-pgn2bin part --strict -o strict
    done
}

test_what_is_not_games_is_named() {
    printf '<!DOCTYPE html>\n<html><body>404</body></html>\n' >page
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\n' >pointer
    tail -c 5000 "$SAMPLE" >random
    echo 'Dear diary' >prose
    touch nothing
    echo '<head><title>404</title></head>' >headless
    echo '1. e4 *' | bzip2 | head -c 20 >stump || true
    expect_error 'seems to be an HTML' plykiln-pgn2bin headless -o out
    expect_error 'it is cut short before the first' plykiln-pgn2bin stump -o out
    expect_error 'page: seems to be an HTML' plykiln-pgn2bin page -o out
    expect_error 'Git LFS pointer' plykiln-pgn2bin pointer -o out
    expect_error 'binary data' plykiln-pgn2bin random -o out
    expect_error 'prose: holds no games; it is text' plykiln-pgn2bin prose -o out
    expect_error 'it is empty' plykiln-pgn2bin nothing -o out
    expect_error 'absent: cannot open' plykiln-pgn2bin "$SAMPLE" absent -o out
    [[ ! -e out ]] || fail "a failed run left a folder"
}

test_damage_is_counted_and_named_or_ends_a_strict_run() {
    { game '1. e4 *' && game '1. e5 *' && game '0-1' && game '1. e4 *' Variant=Atomic && game '1. d4 *'; } >games.pgn
    convert games.pgn
    assert_json stdout '.games_read == 5 and .skipped == {empty: 1, variant: 1, illegal_move: 1}'
    assert_contains stderr 'games.pgn:7: illegal move 1. e5'
    assert_equal "$(moves)" e2e4,d2d4
    expect_error 'games.pgn:7: illegal move' plykiln-pgn2bin games.pgn --strict -o strict
    cat "$FIXTURES/all.pgn" games.pgn >long.pgn
    convert long.pgn --threads 3
    assert_contains stderr "long.pgn:$(($(wc -l <"$FIXTURES/all.pgn") + 7)): illegal"
}

test_filters() {
    {
        game '1. a3 *' WhiteElo=2000 BlackElo=2100 TimeControl=60+0 Date=2024.03.09 'White=Réti, R'
        game '1. b3 e5 *' WhiteElo=1500 BlackElo=2200 TimeControl=180+2 UTCDate=2024.04.01 WhiteTitle=BOT
        game '1. c3 { [%eval 0.1] } e5 *' 'WhiteElo=?' BlackElo=1800 TimeControl=- 'Date=2024.??.??' Black=$'R\xe9ti,R'
        game '1. a3 *' 'Date=????.??.??'
    } >games.pgn
    local flags want
    while IFS='|' read -r flags want; do
        # shellcheck disable=SC2086
        convert games.pgn $flags
        assert_equal "$(moves)" "$want" "$flags"
    done <<'CASES'
--min-elo 2000|a2a3
--max-elo 2200|a2a3,b2b3 e7e5
--min-elo 2200 --elo-of either|b2b3 e7e5
--max-elo 1900 --elo-of white|b2b3 e7e5
--max-elo 1900 --elo-of black|c2c3 e7e5
--speed blitz,rapid|b2b3 e7e5
--since 2024-04|b2b3 e7e5
--until 2024.03.09|a2a3
--since 2024 --until 2024|a2a3,b2b3 e7e5,c2c3 e7e5
--player RÉTI,r|a2a3,c2c3 e7e5
--no-bots --min-plies 2|c2c3 e7e5
--require-eval|c2c3 e7e5
--dedupe|a2a3,b2b3 e7e5,c2c3 e7e5
--max-games 1 --min-plies 2|b2b3 e7e5
CASES
    convert games.pgn --player 'Réti, R' --own-moves
    assert_equal "$(column 2)" 'a2a3 e7e5'
    expect_error 'no game was kept of 4 read (skipped: elo 4)' plykiln-pgn2bin games.pgn --min-elo 3000 -o none
    expect_exit 2 plykiln-pgn2bin games.pgn --since 2024-13 -o none
    expect_exit 2 plykiln-pgn2bin games.pgn --speed fast -o none
}

test_evals_that_lichess_lists_as_wrong_are_dropped() {
    local text date site want
    text=$(printf '%s { [%%eval 0.1] } ' Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 Nc3 Nc6 Nb1 Nb8 e4 e5 d4 d5 c4 c5)
    while read -r date site want; do
        game "$text" "UTCDate=$date" "Site=$site" >game.pgn
        convert game.pgn
        assert_json stdout ".positions == 18 and .evals == $want and .evals_dropped == 17 - $want"
    done <<'CASES'
2016.12.09 https://lichess.org/abc 0
2016.12.10 https://lichess.org/abc 17
2016.12.09 London 17
2020.06.30 https://lichess.org/abc 17
2020.08.16 https://lichess.org/abc 2
CASES
}

test_the_first_format_still_opens() {
    plykiln-pgn2bin verify "$ROOT/tests/shard/v1"
    plykiln-pgn2bin dump "$ROOT/tests/shard/v1" >rows.csv
    assert_equal "$(head -n 1 rows.csv)" fen,move,result,eval,white_elo,black_elo,best,clock,speed,game,ply
    assert_contains rows.csv 'RNBQKBNR w KQkq - 0 1,f2f3,0-1,,1500,1620,,300,blitz'
    assert_contains rows.csv 'RNBQKBNR b KQkq - 0 2,d8h4,0-1,#-1,1500,1620,,291,blitz'
    assert_contains rows.csv ',e2e4,1/2-1/2,,,,d2d4,,'
    assert_contains rows.csv '1R3KR1 w KQkq - 3 20,f1g1,,,,,,,'
    convert "$ROOT/tests/shard/v1.pgn"
    plykiln-pgn2bin dump shards | cmp - rows.csv
}

test_dumped_pgn_comes_back_the_same_and_satisfies_pgn_extract() {
    need_program pgn-extract
    plykiln-pgn2bin dump "$FIXTURES/few" --format pgn -o dumped.pgn
    plykiln-pgn2bin dumped.pgn --val-fraction 0.2 -o again >/dev/null
    diff -r "$FIXTURES/few" again
    assert_equal "$(pgn-extract -s dumped.pgn 2>&1 | grep -c '^\[Event')" 60
    expect_error --force plykiln-pgn2bin dump again -o dumped.pgn
}

test_merge_keeps_splits_and_takes_a_shard_from_a_pipe() {
    plykiln-pgn2bin "$FIXTURES/few.pgn" --val-fraction 0.2 -o - >one.bin 2>summary
    assert_contains summary 'Games kept'
    expect_exit 0 plykiln-pgn2bin merge one.bin "$FIXTURES/few" --dedupe --json -o merged
    assert_json stdout '.games_kept == 60 and .skipped == {duplicate: 60} and .val_games > 0'
    cmp merged/val-00000.bin "$FIXTURES/few/val-00000.bin"
    cmp merged/train-00000.bin "$FIXTURES/few/train-00000.bin"
}

test_dedupe_warns_once_its_memory_is_full() {
    awk 'BEGIN { for (i = 0; i < 300000; i++) { n = i
        for (j = 0; j < 10; j++) {
            printf "%s ", n % 4 == 0 ? "Nf3 Nf6 Ng1 Ng8" : n % 4 == 1 ? "Nc3 Nf6 Nb1 Ng8" : n % 4 == 2 ? "Nf3 Nc6 Ng1 Nb8" : "Nc3 Nc6 Nb1 Nb8"
            if (!(n = int(n / 4))) break
        }
        print "*" } }' >distinct.pgn
    convert distinct.pgn --dedupe --dedupe-memory 1
    assert_json stdout '.games_kept == 300000'
    assert_equal "$(grep -c 'raise --dedupe-memory' stderr)" 1
}

test_earlier_output_outlives_a_refused_or_failed_run() {
    cp -r "$FIXTURES/few" shards
    expect_error --force plykiln-pgn2bin "$SAMPLE" -o shards
    expect_error 'File too large' bash -c "ulimit -f 100 && plykiln-pgn2bin '$SAMPLE' --force -o shards"
    diff -r "$FIXTURES/few" shards
    expect_error 'No space left' bash -c "plykiln-pgn2bin '$SAMPLE' -o - >/dev/full"
    convert "$SAMPLE"
    assert_equal "$(cd shards && echo .[a-z]* *)" '.[a-z]* manifest.json train-00000.bin'
}

test_a_kill_leaves_finished_shards_and_no_manifest() {
    mkfifo pipe
    plykiln-pgn2bin --shard-size 1 --threads 1 -o shards <pipe &
    exec 3>pipe
    until [[ -e shards/train-00000.bin ]]; do cat "$FIXTURES/all.pgn" >&3; done
    kill -KILL $!
    wait $! || true
    expect_error 'its conversion did not finish' plykiln-pgn2bin info shards
    plykiln-pgn2bin verify shards/train-00000.bin
    touch shards/{train-00001.bin.123.tmp,my-manifest.json.tmp}
    plykiln-pgn2bin merge shards/*.bin --force -o shards
    assert_equal "$(cd shards && echo *.tmp)" my-manifest.json.tmp
}

test_damaged_data_sets_give_one_clear_message() {
    local name
    for name in missing short flipped swapped newer miscounted; do cp -r "$FIXTURES/few" $name; done
    rm missing/val-00000.bin
    truncate -s 1000 short/train-00000.bin
    printf 'xx' | dd of=flipped/train-00000.bin bs=1 seek=500 conv=notrunc status=none
    cp swapped/val-00000.bin swapped/train-00000.bin
    sed -i 's/"version": 2/"version": 3/' newer/manifest.json
    sed -i 's/"games": /&1/' miscounted/manifest.json
    expect_error 'missing/val-00000.bin: cannot open' plykiln-pgn2bin info missing
    expect_error 'has 1000 bytes where the manifest promises' plykiln-pgn2bin info short
    expect_error 'flipped/train-00000.bin: the block at byte 16 is damaged' plykiln-pgn2bin verify flipped
    expect_error 'is damaged' plykiln-pgn2bin dump flipped -o rows.csv
    expect_error 'swapped/train-00000.bin' plykiln-pgn2bin info swapped
    expect_error 'format 3 is newer' plykiln-pgn2bin info newer
    expect_error 'in the manifest do not match' plykiln-pgn2bin verify miscounted
    [[ ! -e rows.csv ]] || fail "half a dump was left"
}

run_tests
