#!/usr/bin/env bash
# The real corpus, against what python-chess reads in it.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

# The first 16 hex digits of the SHA-256 of the sorted move lists.
moves_digest() {
    plykiln-pgn2bin dump "$1" --format uci | sed 's/^.* moves //' | LC_ALL=C sort | sha256sum | cut -c1-16
}

# Prints a file's games kept, positions, games of 2000 or more, evals and digest.
measure() {
    local kept strong
    rm -rf shards
    plykiln-pgn2bin "$1" --threads 1 --json -o shards >summary 2>stderr || {
        grep -q 'no game was kept' stderr && printf '0\t0\t0\t0\t%s' "$(sha256sum </dev/null | cut -c1-16)"
        return
    }
    strong=$(plykiln-pgn2bin "$1" --threads 1 --json --min-elo 2000 -o - 2>&1 >/dev/null) || true
    kept=$(<summary)
    printf '%s\t' "$(count games_kept "$kept")" "$(count positions "$kept")" "$(count games_kept "$strong")" \
        $(($(count evals "$kept") + $(count evals_dropped "$kept")))
    moves_digest shards
}

# count KEY JSON: without jq, which takes longer to start than most of these files do to convert.
count() { [[ $2 =~ \"$1\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"; }

test_every_expected_row_matches() {
    need_corpus
    local file want got rows=0
    while IFS=$'\t' read -r file want; do
        got=$(measure "$PLYKILN_CORPUS/$file")
        # python-chess reads no eval from an engine's comment, such as {+0.31/12} or wv=0.31.
        if [[ $got != "$want" ]] && zstd -dcf "$PLYKILN_CORPUS/$file" | grep -acE '\{[+-][0-9.]+/[0-9]|wv=' >/dev/null; then
            got=$(cut -f1-3,5 <<<"$got") want=$(cut -f1-3,5 <<<"$want")
        fi
        assert_equal "$got" "$want" "$file"
        rows=$((rows + 1))
    done < <(tail -n +2 "$PLYKILN_CORPUS/EXPECTED.tsv")
    ((rows > 0)) || fail "no rows"
}

test_other_kinds_of_file_convert_or_are_refused_with_their_cause() {
    need_corpus
    local file want
    while read -r file want; do
        plykiln-pgn2bin "$PLYKILN_CORPUS/$file" --threads 1 --json -o - >/dev/null 2>stderr || true
        assert_contains stderr "$want"
    done <<'CASES'
lichess/variants.pgn.zst "variant": 166
csv/fen-evaluation.csv.zst "games_read": 145270
csv/datasnaek-no-moves.csv.zst no column holds games
puzzles/puzzles-3col-noheader.csv "games_kept": 8529
puzzles/puzzles-dailydate.csv "games_kept": 998
puzzles/puzzles-with-games.ndjson seems to be JSON
books/lichess-openings/a.tsv "games_kept": 817
books/FRC_openings.epd "games_kept": 960
suites/STS1-STS15_LAN_v3.epd "games_kept": 1500
perft/standard.epd "games_kept": 128
perft/tricky.perft not PGN, CSV or EPD
CASES
}

test_master_games_take_at_most_two_and_a_half_bytes_a_position() {
    need_corpus
    convert "$PLYKILN_CORPUS/masters/test.pgn.zst"
    assert_json stdout '.bytes_out / .positions <= 2.5'
}

run_tests
