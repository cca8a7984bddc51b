#!/usr/bin/env bash
# The engine's helper programs, the parts that a build may leave out, and the layer check.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

test_the_engine_loads_at_most_twelve_libraries() {
    ldd "$(command -v plykiln-engine)" >libraries
    (($(wc -l <libraries) <= 12)) || fail "$(cat libraries)"
}

test_help_manual_and_completion_reach_the_helpers() {
    need_command serve
    need_command chain
    plykiln-engine --help >overview
    assert_contains overview 'chain team-vote'
    assert_lacks overview 'Not in this build'
    plykiln-engine fhe --help >overview
    assert_contains overview 'fhe client'
    plykiln-engine --manual >page
    assert_contains page 'plykiln\-engine chain tournament\-create'
    assert_contains page '\-\-port'
    assert_equal "$(plykiln-engine --complete serve --por)" --port
    assert_equal "$(plykiln-engine --complete fhe cl)" client
    assert_equal "$(plykiln-engine --complete chain team-v)" team-vote
    expect_exit 2 plykiln-engine serve --no-such-option
    assert_contains stderr "Try 'plykiln-engine serve --help'"
}

test_the_engine_alone_does_fhe_and_says_what_the_rest_needs() {
    mkdir bin
    cp "$(command -v plykiln-engine)" bin
    local command
    for command in keygen encrypt infer decrypt; do
        expect_exit 0 bin/plykiln-engine fhe $command --help
    done
    expect_error libcivetweb-dev bin/plykiln-engine serve
    expect_error libsecp256k1-dev bin/plykiln-engine chain keys
    expect_error libcurl4-openssl-dev bin/plykiln-engine fhe client --server http://127.0.0.1:1
    expect_exit 0 bin/plykiln-engine --help
    assert_equal "$(grep -c 'Not in this' stdout)" 3
}

test_a_part_without_its_headers_is_left_out_in_one_line() {
    MAKEFLAGS='' make --dry-run -C "$ROOT" programs HEADERS_serve=no/such/header.h >plan
    assert_equal "$(grep -c 'serve is left out: it needs libcivetweb-dev' plan)" 1
    assert_lacks plan -lcivetweb
}

test_the_layer_check_looks_inside_programs() {
    mkdir -p lib/{base,chess} pgn2bin train eval chain engine/{fhe,serve}
    touch engine/serve/http.h engine/fhe/server.h
    echo '#include "engine/fhe/server.h"' >engine/serve/routes.c
    "$ROOT/scripts/dev/check-layers" .
    echo '#include "engine/serve/http.h"' | tee engine/fhe/server.c >train/main.c
    echo '#include "chess/board.h"' >lib/base/file.c
    expect_exit 1 "$ROOT/scripts/dev/check-layers" .
    assert_contains stderr 'engine/fhe/server.c:1: engine/fhe must not include engine/serve/http.h'
    assert_contains stderr 'train/main.c:1'
    assert_contains stderr 'lib/base/file.c:1'
}

run_tests
