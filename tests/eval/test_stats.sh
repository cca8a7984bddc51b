#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

test_every_reference_row_is_reproduced() {
    need_corpus
    local rows=0 ll ld dd wd ww losses draws wins elo0 elo1 model llr elo err nelo nelo_err los key
    while IFS=, read -r _ ll ld dd wd ww losses draws wins elo0 elo1 model llr elo err nelo nelo_err los _; do
        local flags=(--wdl "$wins,$draws,$losses")
        [[ -z $ll ]] || flags=(--pentanomial "$ll,$ld,$dd,$wd,$ww")
        [[ -z $model ]] || flags+=(--sprt "$elo0,$elo1" --model "$model")
        expect_exit 0 plykiln-eval stats "${flags[@]}" --json
        for key in "llr=$llr" "elo=$elo" "elo_err95=$err" "nelo=$nelo" "nelo_err95=$nelo_err" "los_pct=$los"; do
            [[ $key == *= ]] || assert_json stdout "(.${key%=*} - (${key#*=}) | fabs) < 0.01"
        done
        rows=$((rows + 1))
    done < <(tail -n +2 "$PLYKILN_CORPUS/match-statistics.csv")
    ((rows >= 6)) || fail "only $rows rows"
}

test_no_variance_is_not_enough_data() {
    local counts
    for counts in 0,0,0 0,9,0 9,0,0; do
        expect_exit 0 plykiln-eval stats --wdl $counts --sprt -1,5
        assert_contains stdout "not enough data"
        ! grep -Ei 'nan|inf|\+/- 0' stdout || fail "a number that means nothing"
        expect_exit 0 plykiln-eval stats --wdl $counts --json
        assert_json stdout '.elo_err95 == null and .los_pct == null'
    done
}

test_a_verdict_does_not_change_the_exit_code() {
    expect_exit 0 plykiln-eval stats --wdl 100,200,400 --sprt 0,10 --json
    assert_json stdout '.verdict == "H0" and .elo < 0'
}

test_wrong_counts_are_wrong_usage() {
    expect_exit 2 plykiln-eval stats
    expect_exit 2 plykiln-eval stats --wdl 1,2
    expect_exit 2 plykiln-eval stats --wdl 1,2,-3
    expect_exit 2 plykiln-eval stats --pentanomial 1,2,3,4,5.5
    expect_exit 2 plykiln-eval stats --wdl 1,2,3 --sprt 5,0
}

run_tests
