#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

setup() {
    need_python chess
    make_tiny_net
}

check() {
    need_python chess
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/engine_client.py" "$@"
}

test_rules_agree_with_python_chess() { check rules "$FIXTURES/net.safetensors"; }
test_python_chess_drives_every_search() { check client "$FIXTURES/net.safetensors"; }

test_python_chess_reads_selfplay() {
    plykiln-engine selfplay --net "$FIXTURES/net.safetensors" --games 8 --nodes 4 --threads 1 -o games.pgn
    check selfplay games.pgn
}

run_tests
