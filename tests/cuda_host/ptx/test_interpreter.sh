#!/usr/bin/env bash
# The PTX interpreter itself, on the kernels of cases.cu.
# shellcheck source=tests/cuda_host/ptx/harness.sh
source "$(dirname "$0")/harness.sh"
CASES=$ROOT/build/release/cuda-ptx/cases

setup() { need_ptx; }

test_it_computes_what_the_hosts_compiler_does() { expect_exit 0 "$CASES"; }

test_each_fault_is_refused_with_its_instruction() {
    local fault message
    while IFS=: read -r fault message; do
        expect_exit 1 "$CASES" "$fault"
        grep -qE "$message" stderr || fail "$fault: $(cat stderr)"
    done <<'END'
overrun:out of bounds.*st\.global
misaligned:misaligned access, of 16 bytes.*st\.global\.v4
unknown:does not know this instruction. sad\.u32.*unknown_kernel
divergent:lanes of a warp wait in different places
unawaited:word 0 differs
END
    PLYKILN_STANDIN_DROP_BARRIER=all expect_exit 1 "$CASES"
    assert_contains stderr "word 0 differs"
}

run_tests
