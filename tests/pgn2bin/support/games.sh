# shellcheck shell=bash
# What the tests of plykiln-pgn2bin share.
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"
export SAMPLE=$ROOT/data/sample.pgn.zst

# game MOVES [NAME=VALUE...]: prints a game with those tags.
game() {
    local tag
    echo '[Event "Test"]'
    for tag in "${@:2}"; do printf '[%s "%s"]\n' "${tag%%=*}" "${tag#*=}"; done
    printf '\n%s\n\n' "$1"
}

# convert ARGUMENT...: into the folder `shards`, leaving the JSON in `stdout`.
convert() { expect_exit 0 plykiln-pgn2bin "$@" --val-fraction 0 --force --json -o shards; }

# Prints the games of `shards` on one line, with commas between them.
moves() { plykiln-pgn2bin dump shards --format uci | sed 's/^.* moves //' | paste -sd,; }

# column N: prints that column of the CSV dump of `shards` on one line.
column() { plykiln-pgn2bin dump shards | tail -n +2 | cut -d, -f"$1" | paste -sd' '; }
