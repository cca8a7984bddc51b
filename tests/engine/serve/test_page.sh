#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../../support/harness.sh"
# shellcheck source=tests/engine/serve/support.sh
. "$ROOT/tests/engine/serve/support.sh"

setup() { make_served_nets; }

test_the_board_in_a_browser() {
    need_program node
    need_program chromium
    [[ -d $ROOT/tests/node_modules/playwright-core ]] || skip "run scripts/dev/install-node-deps"
    start_server --threads 2 --max-time 0.1s
    node "$ROOT/tests/engine/serve/page.js" "$(command -v chromium)" "$URL"
}

run_tests
