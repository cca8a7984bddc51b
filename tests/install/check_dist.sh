#!/usr/bin/env bash
# `make check-dist`: the tarball, built afresh with clang and with neither CUDA nor MPI.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/install/support.sh
. "$ROOT/tests/install/support.sh"

test_the_tarball_installs_and_runs_with_its_source_gone() {
    mkdir source
    tar --extract --file "$PLYKILN_TARBALL" --strip-components 1 --directory source
    MAKEFLAGS='' make -C source -j "$(nproc)" CC=clang NVCC= MPICC= WERROR=1 PREFIX="$PWD/prefix" install
    rm -r source
    [[ ! -e prefix/lib/plykiln ]]
    run_main_job "$PWD/prefix"
}

run_tests
