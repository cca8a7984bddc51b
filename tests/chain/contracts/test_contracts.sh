#!/usr/bin/env bash
# The committed contracts on a private chain, driven by a client that shares no code with plykiln's.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"
# shellcheck source=tests/chain/support/anvil.sh
source "$ROOT/tests/chain/support/anvil.sh"

setup() { need_node 18 ethers; }

# run_suite NAME [ANVIL_FLAG...]
run_suite() {
    anvil_start "${@:2}"
    timeout 3000 node --test-reporter spec "$ROOT/tests/chain/contracts/$1.mjs"
}

# A whole game or perft count runs in one call, which needs more gas than any real block has.
test_rules() { run_suite rules --gas-limit 100000000000; }
test_gas() { run_suite gas; }
test_open_games() { run_suite open_games; }
test_money() { run_suite money; }
test_tournaments() { run_suite tournaments; }
test_teams() { run_suite teams; }
test_directory() { run_suite directory; }
test_two_clients() { no_proxy=127.0.0.1 run_suite two_clients; }

test_sealed_games() {
    anvil_start --chain-id 31338
    export OTHER_ANVIL_URL=$ANVIL_URL
    run_suite sealed_games
}

run_tests
