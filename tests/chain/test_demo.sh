#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_the_demo_plays_two_long_games_within_the_gas_budget() {
    PLYKILN_BIN=${PLYKILN_BIN:-$ROOT/bin} expect_exit 0 "$ROOT/scripts/chain-demo" --json
    rm -r "$(sed -n 's/^Starting anvil and deploying, in //p' stderr)"
    assert_json stdout '.sealed_plies >= 60 and .open_plies >= 60'
    assert_json stdout '.sealed_result != "*" and .open_result != "*"'
    assert_json stdout '21000 < .open_gas_per_ply and .open_gas_per_ply <= 100000'
    assert_json stdout '100000 < .sealed_gas_per_ply and .sealed_gas_per_ply <= 400000'
}

run_tests
