# shellcheck shell=bash
# Players on a private chain, for the client's tests. Source this after harness.sh.
# shellcheck source=tests/chain/support/anvil.sh
source "$ROOT/tests/chain/support/anvil.sh"

export no_proxy=127.0.0.1
ANVIL_FLAGS=()

# rpc METHOD [JSON_PARAMETER...]: prints a plain result.
rpc() {
    local IFS=, reply
    reply=$(curl -sf --max-time 120 -H 'Content-Type: application/json' "$ANVIL_URL" \
        -d "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"$1\", \"params\": [${*:2}]}")
    [[ $reply =~ \"result\":\"?([^\"\}]*) ]] || fail "$1: $reply"
    echo "${BASH_REMATCH[1]}"
}

address() { cat "$1.address"; }
nonce() { echo $(($(rpc eth_getTransactionCount "\"$(address "$1")\"" '"latest"'))); }
pass_time() { rpc evm_increaseTime "$1" >/dev/null && rpc evm_mine >/dev/null; }

# An account with 100 ether, in the folder of that name.
make_player() {
    plykiln-engine chain keys --keys "$1" --json | jq -r .address >"$1.address"
    rpc anvil_setBalance "\"$(address "$1")\"" '"0x56bc75e2d63100000"' >/dev/null
}

# start_chain PLAYER...: the first deploys.
start_chain() {
    need_command chain
    anvil_start "${ANVIL_FLAGS[@]}"
    local name
    for name; do make_player "$name"; done
    CONTRACT=$(plykiln-engine chain deploy --keys "$1" --rpc "$ANVIL_URL" --poll 0.1 --json |
        jq -er .contract)
    CLIENT_FLAGS=(--contract "$CONTRACT" --poll 0.25 --json)
}

# as PLAYER COMMAND...
as() {
    timeout 600 plykiln-engine chain "$2" --keys "$1" --rpc "$ANVIL_URL" "${CLIENT_FLAGS[@]}" "${@:3}"
}

# in_background PLAYER COMMAND...: leaves the report in PLAYER.json, after `await_players`.
in_background() {
    timeout 600 plykiln-engine chain "$2" --keys "$1" --rpc "$ANVIL_URL" "${CLIENT_FLAGS[@]}" "${@:3}" \
        >"$1.json" 2>"$1.log" &
    PLAYER_PIDS+=($!)
    trap 'kill "${PLAYER_PIDS[@]}" ${SERVER_PID:-} 2>/dev/null || true; anvil_stop' EXIT
}

# Ends at the first failure, since the others would wait for that player.
await_players() {
    local pid rest
    while ((${#PLAYER_PIDS[@]} > 0)); do
        rest=()
        for pid in "${PLAYER_PIDS[@]}"; do
            if kill -0 "$pid" 2>/dev/null; then
                rest+=("$pid")
            else
                wait "$pid" || fail "a player failed:"$'\n'"$(tail -n 5 ./*.log)"
            fi
        done
        PLAYER_PIDS=("${rest[@]}")
        ((${#rest[@]} == 0)) || sleep 0.2
    done
}

# play_moves GAME MOVE...: alice has White, and bob Black.
play_moves() {
    local players=(alice bob) ply=0 move
    for move in "${@:2}"; do
        as "${players[ply++ % 2]}" move "$1" "$move" >moved.json
    done
}

assert_credit() { assert_equal "$(as "$1" status | jq -r .credit)" "$2" "$1's credit"; }
