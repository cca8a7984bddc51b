#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../../support/harness.sh"
# shellcheck source=tests/engine/serve/support.sh
. "$ROOT/tests/engine/serve/support.sh"

setup() { make_served_nets; }

# browse SCRIPT
browse() {
    need_node 20 playwright-core
    need_program chromium
    node "$ROOT/tests/engine/serve/$1" "$(command -v chromium)" "$URL"
}

test_the_board_in_a_browser() {
    start_server --threads 2 --max-time 0.1s
    browse page.js
}

test_no_click_loses_or_rewrites_a_game() {
    start_builtin_server --threads 2
    browse page_games.js
}

test_lichess_exports_come_back_whole() {
    need_corpus
    for file in broadcasts carlsen rapid-test; do
        awk '/^\[Event / && ++games > 1 { exit } 1' < <(zstd -dc "$PLYKILN_CORPUS/lichess/$file.pgn.zst")
    done >games.pgn
    start_builtin_server --threads 2 --max-time 0.01s
    PLYKILN_GAMES=games.pgn browse page_games.js
}

run_tests
