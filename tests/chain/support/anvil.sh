# shellcheck shell=bash
# A private chain for a test. Source this after harness.sh.

# anvil_start [ANVIL_FLAG...]: starts anvil on a free port of 127.0.0.1, and sets ANVIL_URL and
# ANVIL_PID. It stops when the calling shell exits; a test that sets its own EXIT trap afterwards
# must call anvil_stop from it. The accounts are those of anvil's well-known test mnemonic.
anvil_start() {
    local program folder line output
    # The native program, not npm's wrapper, so that the pid is anvil's own.
    program=$(compgen -G "$ROOT/tests/node_modules/@foundry-rs/anvil-*/bin/anvil" | head -n 1) ||
        skip "anvil is not installed; run scripts/dev/install-node-deps"
    folder=$(mktemp -d anvil.XXXXXX)
    : >"$folder/log"
    "$program" --host 127.0.0.1 --port 0 --hardfork prague --color never "$@" \
        </dev/null >>"$folder/log" 2>&1 &
    ANVIL_PID=$!
    ANVIL_PIDS+=("$ANVIL_PID")
    trap anvil_stop EXIT

    ANVIL_URL=
    exec {output}< <(exec tail -n +1 -s 0.05 -f --pid "$ANVIL_PID" "$folder/log")
    local tail_pid=$!
    while [[ -z $ANVIL_URL ]] && read -r -t 120 -u "$output" line; do
        if [[ $line == "Listening on "* ]]; then ANVIL_URL=http://${line#Listening on }; fi
    done
    kill "$tail_pid" 2>/dev/null || true
    exec {output}<&-
    [[ -n $ANVIL_URL ]] || fail "anvil did not start:"$'\n'"$(tail -n 20 "$folder/log")"
    export ANVIL_URL
}

# Stops every anvil that this shell started.
anvil_stop() {
    local pid
    for pid in "${ANVIL_PIDS[@]}"; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    ANVIL_PIDS=()
}
