#!/usr/bin/env bash
# A node that fails and a client that dies. An account's nonce counts its transactions, reverted
# ones too, so it shows whether anything was sent twice.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/chain/support/client.sh
source "$ROOT/tests/chain/support/client.sh"

KILLED=137
SEND=eth_sendRawTransaction
# Long enough for a kill at each request of a move.
MOVES=(a3 a6 b3 b6 c3 c6 d3 d6 e3 e6 f3 f6 g3 g6 h3 h6 a4 a5 b4 b5 c4 c5 d4 d5 e4 e5 f4 f5 g4 g5
    h4 h5 Ra2 Ra7 Rh2 Rh7 Ra3 Ra6 Rh3 Rh6)
PLAYERS=(alice bob)

# through 'FAULT...' PLAYER COMMAND...
through() {
    local faults
    read -ra faults <<<"$1"
    python3 -S "$ROOT/tests/chain/faulty_node.py" "$ANVIL_URL" "${faults[@]}" -- \
        plykiln-engine chain "$3" --keys "$2" "${CLIENT_FLAGS[@]}" "${@:4}"
}

start_game() {
    start_chain alice bob
    as alice start "$@" >/dev/null
    as bob join 1 >/dev/null
    SENT=$(($(nonce alice) + $(nonce bob)))
}

assert_plies() {
    assert_equal $(($(nonce alice) + $(nonce bob) - SENT)) "$1" "transactions"
    as nobody status 1 >state
    assert_json state ".plies + (if .pending then 1 else 0 end) == $1"
}

test_errors_timeouts_and_drops_are_retried_and_move_once() {
    start_game --sealed
    local ply=0 faults
    for faults in '*:error:2:4' 'eth_call:busy:2:3 eth_getLogs:garbage' 'eth_estimateGas:stale' \
        'eth_getTransactionReceipt:error:1:3' "$SEND:error" "$SEND:late_error" "$SEND:drop:1:2" \
        "$SEND:hang" "$SEND:late_hang" 'eth_call:hang:2' \
        'eth_getTransactionReceipt:result=null:1:4' 'eth_getLogs:result=[]:1:2'; do
        expect_exit 0 through "$faults" "${PLAYERS[ply % 2]}" move 1 "${MOVES[ply]}" \
            --rpc-timeout 2s --poll 0.02
        assert_plies $((++ply))
    done
}

test_a_lasting_failure_is_reported_and_the_rerun_moves_once() {
    start_game
    expect_error 'eth_estimateGas: the node said: out of ?[31msorts' \
        through eth_estimateGas:error:1:99 alice move 1 e4 --retries 1
    expect_error "Timeout was reached" through '*:hang' alice move 1 e4 --retries 0 --rpc-timeout 1
    expect_error "is not mined after" through "$SEND:drop:1:9999" alice move 1 e4 --wait 0.2s
    assert_plies 0
    as alice move 1 e4 >/dev/null
    assert_plies 1

    # Mined unseen, and answered, so that the same words are a legal move once more.
    play_as() { as "$1" move 1 "$2" >/dev/null; }
    play_as bob d5
    play_as alice c4
    play_as bob e6
    expect_error "eth_getTransactionReceipt" \
        through eth_getTransactionReceipt:busy:1:99 alice move 1 e4d5 --retries 1
    play_as bob exd5
    expect_exit 0 as alice move 1 e4d5
    assert_contains stderr "An earlier run of this command had got through"
    assert_plies 6

    # A move that was dropped gives way to another.
    expect_exit 1 through "$SEND:drop:1:9999" alice move 1 a3 --wait 0
    play_as alice h3
    assert_plies 7
    assert_json state '.moves[6] == "h2h3"'
}

test_a_transaction_that_gas_has_outrun_is_replaced() {
    start_game
    rpc evm_setAutomine false >/dev/null
    expect_error "is not mined after" as alice move 1 e4 --wait 0
    rpc anvil_setNextBlockBaseFeePerGas '"0x174876e800"' >/dev/null
    rpc evm_mine >/dev/null
    assert_plies 0
    rpc evm_setAutomine true >/dev/null
    as alice move 1 e4 >/dev/null
    assert_plies 1
}

test_answers_of_the_wrong_size_are_refused() {
    start_game
    play_moves 1 e4
    expect_error "cut short or out of range" through eth_call:cut:2 nobody status 1
    expect_error "not bytes" through 'eth_call:result="0x123":2' nobody status 1
    expect_error "the reply is over" through eth_call:flood nobody status 1
    expect_error "too large" through 'eth_chainId:result="0x10000000000000000"' nobody status 1
    expect_error "event is malformed" through 'eth_getLogs:result=[{}]' nobody status 1
    expect_error "give 0 of 1 moves" through 'eth_getLogs:result=[]:1:99' nobody status 1 --poll 0.02
    expect_error "is malformed" through 'eth_getTransactionReceipt:result={}' bob move 1 e5
    as bob move 1 e5 >/dev/null
    assert_plies 2
}

test_a_move_killed_at_any_request_is_made_once() {
    start_game --sealed
    local ply=0 request=0 status=$KILLED fault=$SEND:kill
    while ((status == KILLED)); do
        status=0
        through "$fault" "${PLAYERS[ply % 2]}" move 1 "${MOVES[ply]}" >/dev/null || status=$?
        if ((status == KILLED)); then as "${PLAYERS[ply % 2]}" move 1 "${MOVES[ply]}" >/dev/null; fi
        assert_plies $((++ply))
        fault="*:late_kill:$((++request))"
    done
    assert_equal $status 0
    ((request > 10)) || fail "only $request requests"
}

test_a_mate_cut_off_before_its_opening_is_not_resigned_or_answered() {
    start_game --sealed
    play_moves 1 f3 e5 g4
    expect_exit $KILLED through eth_estimateGas:kill:2 bob move 1 Qh4
    expect_error "ends the game by checkmate; run" as bob move 1 Qh4
    expect_error "ends the game by checkmate; run" as alice move 1 a3
    as bob resign 1 >ended
    assert_json ended '.result == "0-1" and .ending == "checkmate"'
}

test_a_killed_start_or_deploy_is_finished_and_not_repeated() {
    anvil_start
    make_player alice
    make_player bob
    CLIENT_FLAGS=(--poll 0.1 --json)
    for fault in $SEND:kill $SEND:late_kill $SEND:late_kill:2; do
        expect_exit $KILLED through "$fault" alice deploy
    done
    CLIENT_FLAGS+=(--contract "$(as alice deploy | jq -er .contract)")
    as alice deploy >again
    assert_json again '.transactions == 0'
    assert_equal "$(nonce alice)" 6

    for fault in $SEND:kill $SEND:late_kill; do
        expect_exit $KILLED through "$fault" alice start --sealed --stake 1
    done
    as alice start --sealed --stake 1 >started
    assert_json started '.game == 1'
    assert_equal "$(nonce alice)" 7

    # The starter never learns the id, and still has the game's secret.
    expect_exit $KILLED through $SEND:late_kill bob start --sealed --side black
    expect_exit $KILLED through $SEND:late_kill alice join 2
    play_moves 2 e4 e5
    assert_json moved.json '.moves == ["e2e4"] and .sealed_move == "e7e5"'
}

test_play_carries_on_after_many_kills() {
    start_game --sealed --seeded --stake 1 --deposit 1
    local player=(--nodes 100 --option Hash=1 --option Temperature=0.2) kills=0 status=$KILLED
    local faults=("$SEND:late_kill" "$SEND:kill:2" eth_estimateGas:kill:2
        eth_getTransactionReceipt:late_kill:2 "$SEND:late_kill:2")
    local before=$(($(nonce alice)))
    in_background bob play 1 "${player[@]}" --max-plies 9
    while ((status == KILLED)); do
        status=0
        through "${faults[kills++ % ${#faults[@]}]}" alice play 1 "${player[@]}" >alice.json ||
            status=$?
    done
    assert_equal $status 0
    await_players
    ((kills > 2)) || fail "only $kills runs"
    assert_json alice.json '.stage == "over" and .white.seed_opened'
    # Her salt, her moves and her seed; and perhaps the opening of a last move.
    local extra=$(($(nonce alice) - before - 2 - ($(jq .plies alice.json) + 1) / 2))
    ((extra == 0 || extra == 1)) || fail "$extra transactions too many"
    expect_exit 0 as nobody audit 1 "${player[@]}"
}

run_tests
