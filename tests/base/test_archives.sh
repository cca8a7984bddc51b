#!/usr/bin/env bash
# lib/base/input on what zip, tar, xz and 7z really write.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

setup() {
    zstd -dcq "$ROOT/data/sample.pgn.zst" >all
    awk '/^\[Event / { if (++games > 60) exit; name = games <= 30 ? "a.pgn" : "b.pgn" } { print >name }' all
    cat a.pgn b.pgn >both.pgn
    echo '1. e4 *' | tee LICENSE >logo.png
    moves_of both.pgn >want
}

# moves_of FILE: a line for each game, with the counts left in `counts` and the warnings in `stderr`.
moves_of() {
    plykiln-pgn2bin "$1" --val-fraction 0 --json --force -o shards >counts 2>stderr || fail "$1: $(cat stderr)"
    plykiln-pgn2bin dump shards --format uci 2>/dev/null
}

assert_all_games() {
    moves_of "$1" | cmp - "$FIXTURES/want"
    assert_lacks stderr 'cut short'
}

test_xz_and_tar_give_the_same_games() {
    cp "$FIXTURES"/{?.pgn,LICENSE,logo.png} .
    xz -0 -c a.pgn b.pgn >streams.xz
    tar -cf plain.tar LICENSE a.pgn logo.png b.pgn
    gzip -k plain.tar && xz -0 -k plain.tar && zstd -q plain.tar
    gzip -c a.pgn >training.1.gz && xz -0 -k b.pgn && mv b.pgn.xz 'Réti.pgn.xz'
    tar --format=pax -cf chunks.tar training.1.gz 'Réti.pgn.xz'
    local file
    for file in streams.xz plain.tar plain.tar.{gz,xz,zst} chunks.tar; do
        assert_all_games "$file"
        assert_all_games - < <(cat "$file")
    done
}

test_7z_is_read_from_a_file() {
    need_program 7z
    cp "$FIXTURES/a.pgn" 'a é.pgn'
    cp "$FIXTURES"/{b.pgn,logo.png} .
    LC_ALL=C.UTF-8 7z a games.7z ./*.p?? >/dev/null
    assert_all_games games.7z
    expect_error 'name its file' plykiln-pgn2bin -o out < <(cat games.7z)
    head -c -200 games.7z >part.7z
    expect_error 'cut short' plykiln-pgn2bin part.7z -o out
    7z a -psecret locked.7z b.pgn >/dev/null
    expect_error 'b.pgn is encrypted' plykiln-pgn2bin locked.7z -o out
}

test_only_a_wanted_member_of_a_zip_must_be_unencrypted() {
    cp "$FIXTURES"/{?.pgn,logo.png} .
    zip -q games.zip a.pgn && zip -q -P secret games.zip logo.png && zip -q games.zip b.pgn
    assert_all_games games.zip
    zip -q -P secret locked.zip a.pgn
    expect_error 'locked.zip: a.pgn is encrypted' plykiln-pgn2bin locked.zip -o out
}

# The tools themselves say how much can be had.
test_a_download_cut_short_gives_every_whole_game() {
    cp "$FIXTURES"/?.pgn .
    tar -cf games.tar a.pgn b.pgn
    head -c -20000 games.tar >part.tar
    gzip <games.tar | head -c -3000 >part.tar.gz
    xz -0 <"$FIXTURES/both.pgn" | head -c -3000 >part.xz
    gzip <"$FIXTURES/both.pgn" | head -c -3000 >part.gz
    zip -q - - <"$FIXTURES/both.pgn" | head -c -3000 >part.zip
    local file whole
    for file in part.{tar,tar.gz,xz,gz,zip}; do
        case $file in
        *.gz | *.zip) gzip -dc <"$file" >text || true ;;
        *) xz -dcf <"$file" >text || true ;;
        esac
        whole=$(grep -acE '(^| )(1-0|0-1|1/2-1/2|\*)$' text)
        ((whole > 30 && whole < 60))
        moves_of "$file" | cmp - <(head -n "$whole" "$FIXTURES/want") || fail "$file: $(cat counts)"
        assert_contains stderr 'cut short'
    done
}

test_a_tar_that_stops_between_members_is_cut_short() {
    cp "$FIXTURES"/?.pgn .
    tar -cf games.tar a.pgn b.pgn
    head -c $((512 + ($(wc -c <a.pgn) + 511) / 512 * 512)) games.tar >part.tar
    moves_of part.tar | cmp - <(head -n 30 "$FIXTURES/want")
    assert_contains stderr 'cut short'
}

# flip FILE OFFSET_FROM_END
flip() { printf '\125\252' | dd of="$1" bs=1 seek=$(($(wc -c <"$1") - $2)) conv=notrunc status=none; }

test_a_wrong_checksum_is_an_error() {
    cp "$FIXTURES/a.pgn" .
    zip -q -0 stored.zip a.pgn && flip stored.zip 2000
    tar -czf games.tgz a.pgn && flip games.tgz 7
    gzip <a.pgn | head -c 3000 >half.pgn.gz || true
    tar -cf half.tar half.pgn.gz a.pgn
    expect_error 'damaged or unsupported zip' plykiln-pgn2bin stored.zip -o out
    expect_error 'damaged gzip' plykiln-pgn2bin games.tgz -o out
    expect_error 'half.tar(half.pgn.gz): was cut short' plykiln-pgn2bin half.tar -o out
}

test_a_books_members_are_read_as_one_text() {
    printf '%s' 'rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -' >a.epd
    printf '%s' 'rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq -' | iconv -t UTF-16 >b.epd
    tar -cJf book.tar.xz a.epd b.epd
    plykiln-eval match nnue nnue --book book.tar.xz --games 4 --nodes 1 --pgn games.pgn >/dev/null
    assert_equal "$(grep '^\[FEN' games.pgn | sort -u | wc -l)" 2
}

run_tests
