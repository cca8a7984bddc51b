#!/usr/bin/env bash
# The real corpus, against what python-chess reads in it.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# The first 16 hex digits of the SHA-256 of the sorted move lists.
moves_digest() {
    plykiln-pgn2bin dump "$1" --format uci | sed 's/^.* moves //' | LC_ALL=C sort | sha256sum | cut -c1-16
}

test_every_expected_row_matches() {
    need_corpus
    local file want got rows=0 wrong=
    while IFS=$'\t' read -r file want; do
        rm -rf shards
        if plykiln-pgn2bin "$PLYKILN_CORPUS/$file" --json -o shards >summary 2>stderr; then
            plykiln-pgn2bin "$PLYKILN_CORPUS/$file" --json --min-elo 2000 -o - >/dev/null 2>strong || true
            got=$(jq -r --argjson strong "$(grep '^{' strong)" \
                '[.games_kept, .positions, $strong.games_kept, .evals + .evals_dropped] | @tsv' summary)
            got+=$'\t'$(moves_digest shards)
        else
            got=$'0\t0\t0\t0\t'$(sha256sum </dev/null | cut -c1-16)
        fi
        [[ $got == "$want" ]] || wrong+="$file: got $got, want $want"$'\n'
        rows=$((rows + 1))
    done < <(tail -n +2 "$PLYKILN_CORPUS/EXPECTED.tsv")
    [[ -z $wrong && $rows -gt 0 ]] || fail "$wrong"
}

run_tests
