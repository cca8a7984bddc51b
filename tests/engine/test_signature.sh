#!/usr/bin/env bash
# The node count of `plykiln-engine bench` fingerprints the search and the built-in nnue. A commit
# that is meant to change how the engine plays updates this number; no other commit may.
readonly BENCH_SIGNATURE=901334

# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

nodes() { plykiln-engine bench "$@" | cut -d ' ' -f 1; }

test_the_bench_signature_is_unchanged() { assert_equal "$(nodes)" $BENCH_SIGNATURE "bench signature"; }

test_every_instruction_set_searches_alike() {
    local want level
    want=$(nodes --depth 7)
    ((want > 0))
    for level in portable avx2; do assert_equal "$(PLYKILN_CPU=$level nodes --depth 7)" "$want" $level; done
}

run_tests
