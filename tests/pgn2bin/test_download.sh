#!/usr/bin/env bash
# scripts/lichess-month and its SLURM job, against a server of our own on the loopback address.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

serve() {
    need_program curl
    need_program python3
    mkfifo port
    python3 "$ROOT/tests/pgn2bin/support/month_server.py" "$SAMPLE" >port 2>requests &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    LICHESS_URL=http://127.0.0.1:$(head -n 1 port)
    export LICHESS_URL LICHESS_RETRIES=1 no_proxy=127.0.0.1
}
month() { "$ROOT/scripts/lichess-month" "$@"; }

test_a_month_streams_in_even_over_a_breaking_line() {
    serve
    plykiln-pgn2bin "$SAMPLE" --min-elo 2000 -o local
    expect_exit 0 month 2025-01 --min-elo 2000 -o whole
    expect_exit 0 month 2025-02 --min-elo 2000 -o resumed
    assert_contains stderr 'going on from byte 200000'
    diff -r local whole
    diff -r local resumed
    expect_exit 0 month 2025-01 --max-games 3 --json -o three
    assert_json stdout '.games_kept == 3'
}

test_a_failed_download_leaves_no_data_set() {
    serve
    expect_error 404 month 2025-12 -o absent
    expect_error 'stopped at byte 100000' month 2025-03 -o broken
    [[ ! -e absent/manifest.json && ! -e broken/manifest.json ]] || fail "half a month looks whole"
    expect_exit 2 month 2025-13 -o out
    expect_exit 2 month 2025-01 --no-such-option
}

test_a_killed_download_is_not_a_short_month() {
    cat >curl <<'SCRIPT'
#!/bin/sh
head -c 200000 "$SAMPLE"
kill -s KILL $$
SCRIPT
    chmod +x curl
    PATH=$PWD:$PATH LICHESS_URL=file://$PWD expect_error 'curl was killed' month 2025-01 -o out
    [[ ! -e out/manifest.json ]] || fail "half a month looks whole"
}

test_the_slurm_job_converts_and_merges() {
    serve
    export MONTHS='2025-01 2025-02' OUT=$PWD/out
    for task in 0 1 1; do (cd "$ROOT" && SLURM_ARRAY_TASK_ID=$task scripts/lichess-months.sbatch --max-games 10) >log; done
    assert_contains log 'already done'
    (cd "$ROOT" && scripts/lichess-months.sbatch --dedupe --json) >merged.json
    assert_json merged.json '.games_kept == 10 and .skipped.duplicate == 10'
}

run_tests
