#!/usr/bin/env bash
# tests/run's handling of skips, and what scripts/install-deps asks of apt on other systems.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# make_program NAME LINE...
make_program() { printf '%s\n' '#!/bin/bash' "${@:2}" >"$1" && chmod +x "$1"; }

test_a_skip_says_why_and_fails_where_it_is_not_expected() {
    mkdir tests && cp "$ROOT/tests/run" tests
    make_program skips 'echo "ok 1 - a # SKIP no browser"' 'echo "# skipping: no corpus"' \
        'echo "not ok 2 # SKIP b"' 'echo "not ok 3 # SKIP c"'
    PLYKILN_EXPECTED_SKIPS='' expect_exit 0 tests/run ./skips
    assert_contains stdout 'skipped a: no browser'
    assert_contains stdout 'skipped b: no corpus'
    assert_contains stdout 'skipped c: no reason given'
    printf '%s\n' '# no' '' 'no (browser|corpus)' >expected
    PLYKILN_EXPECTED_SKIPS=expected expect_exit 1 tests/run ./skips
    assert_contains stdout 'unexpected skip of c'
    assert_contains stdout '0 passed, 1 failed, 3 skipped'
}

# A system with every package but those in LACKS, and an archive with all but those in NOT_OFFERED.
# What apt is asked to install is left in `asked`.
# shellcheck disable=SC2016 # The programs expand these.
install_deps_with_a_mock_apt() {
    mkdir -p bin
    ln -sf -t bin /usr/bin/{bash,env,xargs,echo,sort,grep}
    make_program bin/dpkg-query '[[ " $LACKS " == *" ${!#} "* ]] || echo installed'
    make_program bin/apt-cache '[[ $1 != show ]] || echo "Provides: ${NODEJS_PROVIDES:-}"' \
        '[[ " $NOT_OFFERED " == *" ${!#} "* ]] && echo "Candidate: (none)" || echo "Candidate: 1.0"'
    make_program bin/apt-get '[[ $1 != indextargets ]] || echo lists' '[[ $1 != install ]] || echo "$*" >asked'
    make_program bin/sudo '"$@"'
    rm -f asked
    PATH=$PWD/bin "$ROOT/scripts/install-deps" "$@" 2>said
}

test_a_package_that_the_system_does_not_offer_is_passed_over() {
    LACKS='chromium libclang-rt-dev jq' NOT_OFFERED='chromium libclang-rt-dev' install_deps_with_a_mock_apt test fuzz
    assert_contains said 'does not offer chromium libclang-rt-dev'
    [[ $(<asked) == *"=120 jq" ]]
    LACKS=chromium NOT_OFFERED=chromium install_deps_with_a_mock_apt test
    [[ ! -e asked ]]
    LACKS='libcsv-dev libcivetweb-dev' NOT_OFFERED=libcsv-dev install_deps_with_a_mock_apt core
    [[ $(<asked) == *"=120 libcsv-dev" ]]
}

test_npm_is_not_asked_for_where_nodejs_brings_its_own() {
    LACKS='' NOT_OFFERED='' install_deps_with_a_mock_apt node
    assert_contains asked npm
    LACKS='' NOT_OFFERED='' NODEJS_PROVIDES=npm install_deps_with_a_mock_apt node
    assert_lacks asked npm
    assert_contains asked nodejs
}

run_tests
