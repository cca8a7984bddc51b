#!/usr/bin/env bash
# A data set that is being replaced is whole at every moment.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

setup() {
    need_program strace
    strace -o /dev/null true || skip "strace cannot trace here"
    plykiln-pgn2bin "$SAMPLE" --max-games 30 --val-fraction 0.3 -o A
    plykiln-pgn2bin "$SAMPLE" --max-games 12 --val-fraction 0.3 -o B
}

games() { plykiln-pgn2bin verify "$1" --json | jq .games; }
merge_under() { strace -f -o /dev/null "$@" plykiln-pgn2bin merge A "$FIXTURES/B" -o A --force; }

# kill_at_each CALL [STRACE OPTION...]: at the first such system call, then the second, and so on.
kill_at_each() {
    local count
    for ((count = 1; ; count++)); do
        rm -rf A && cp -r "$FIXTURES/A" A
        ! merge_under -e "inject=/^$1:signal=KILL:when=$count" "${@:2}" || break
        [[ $(games A) == @(30|42) ]] || fail "no data set after a kill at $1 $count"
        plykiln-pgn2bin merge A -o A --force
        assert_equal "$(find A -type f | wc -l)" 3 "files after the next replacement"
    done
    ((count > 1)) || fail "nothing called $1"
    assert_equal "$(games A)" 42
}

test_a_kill_at_any_step_leaves_the_old_games_or_the_new() {
    for call in rename link unlink; do kill_at_each $call; done
    assert_equal "$(ls -A A)" $'manifest.json\ntrain-00000.bin\nval-00000.bin'
}

test_so_too_without_hard_links() { kill_at_each rename -e inject=/^link:error=EPERM; }

run_tests
