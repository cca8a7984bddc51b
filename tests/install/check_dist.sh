#!/usr/bin/env bash
# `make check-dist`: installs from the tarball, with clang and neither CUDA nor MPI, and from a git URL.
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

test_a_clone_installs_and_runs_with_its_source_gone() {
    git clone --quiet --depth 1 "file://$ROOT" source
    MAKEFLAGS='' make -C source -j "$(nproc)" NVCC= PREFIX="$PWD/prefix" install
    rm -rf source
    run_main_job "$PWD/prefix"
}

run_tests
