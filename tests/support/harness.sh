# shellcheck shell=bash
# Shell tests source this file, define functions named test_*, and end with run_tests.
# Each function runs in a subshell under `set -e`, in an empty folder of its own, with the programs
# on PATH. A function named setup, if there is one, runs once before them in $FIXTURES.
# Arguments to the script pick tests by name.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ROOT PATH=${PLYKILN_BIN:-$ROOT/bin}:$PATH:/usr/games
readonly SKIP_STATUS=77
CHOSEN_TESTS=("$@")

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*" >"$SCRATCH/skip-reason"
    exit $SKIP_STATUS
}

need_corpus() { [[ -d ${PLYKILN_CORPUS:-} ]] || skip "PLYKILN_CORPUS is not set"; }
need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

# need_node MAJOR PACKAGE: a Node that new, and that npm package.
need_node() {
    (($(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0) >= $1)) || skip "no Node $1 or later"
    [[ -d $ROOT/tests/node_modules/$2 ]] || skip "$2 is not installed; run scripts/dev/install-node-deps"
}

# need_command WORD...: one of the engine's commands that a build may leave out.
need_command() {
    [[ $(plykiln-engine "$@" --help 2>&1) != *"is not in this build"* ]] || skip "$* is left out of this build"
}

# need_python MODULE...: sets PLYKILN_PYTHON to an interpreter that has the modules.
need_python() {
    PLYKILN_PYTHON=${PLYKILN_PYTHON:-$ROOT/build/peers/bin/python}
    "$PLYKILN_PYTHON" -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' \
        "$@" 2>/dev/null || skip "no Python with $*; run scripts/install-peers"
}

# expect_exit CODE COMMAND...: leaves the output in the files stdout and stderr.
expect_exit() {
    local want=$1 got=0
    shift
    "$@" >stdout 2>stderr || got=$?
    [[ $got == "$want" ]] || fail "exit $got, not $want: $*"$'\n'"$(tail -n 20 stderr)"
}

# expect_error TEXT COMMAND...: exit 1, with exactly one error message, which holds TEXT.
expect_error() {
    local text=$1
    shift
    expect_exit 1 "$@"
    [[ $(grep -c ': error: ' stderr) == 1 ]] || fail "not one error message: $(cat stderr)"
    assert_contains stderr "$text"
}

assert_equal() { [[ $1 == "$2" ]] || fail "${3:-value}: got '$1', want '$2'"; }
assert_contains() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(tail -n 20 "$1")"; }
assert_lacks() { ! grep -F -- "$2" "$1" || fail "$1 holds '$2'"; }

# assert_json FILE FILTER: the jq filter is true of the file.
assert_json() {
    [[ -s $1 ]] || fail "$1 is empty or missing"
    jq -e "$2" "$1" >/dev/null || fail "$1: not true: $2"$'\n'"$(head -c 2000 "$1")"
}

run_in() {
    mkdir -p "$1"
    (
        set -eEo pipefail
        trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
        cd "$1"
        "$2"
    ) >"$SCRATCH/output" 2>&1
}

run_tests() {
    SCRATCH=$(mktemp -d)
    export FIXTURES=$SCRATCH/fixtures
    trap 'rm -rf "$SCRATCH"' EXIT
    local name status setup_status=0 number=0 failures=0
    ((${#CHOSEN_TESTS[@]} > 0)) || mapfile -t CHOSEN_TESTS < <(compgen -A function test_)
    if declare -F setup >/dev/null; then
        run_in "$FIXTURES" setup
        setup_status=$?
    fi
    for name in "${CHOSEN_TESTS[@]}"; do
        status=$setup_status
        if ((status == 0)); then
            run_in "$SCRATCH/$name" "$name"
            status=$?
        fi
        number=$((number + 1))
        if ((status == 0)); then
            echo "ok $number - $name"
        elif ((status == SKIP_STATUS)); then
            echo "ok $number - $name # SKIP $(cat "$SCRATCH/skip-reason")"
        else
            echo "not ok $number - $name"
            tail -n 40 "$SCRATCH/output" | sed 's/^/# /'
            failures=$((failures + 1))
        fi
    done
    ((failures == 0))
}
