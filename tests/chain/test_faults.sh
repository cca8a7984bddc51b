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

QUICK=(--nodes 100 --option Hash=1)

# For a chain whose clock is a day behind this machine's, so that its deadlines need no waiting for.
LATE=(--timestamp $(($(date +%s) - 86400)))

test_arbitrums_two_block_numbers_are_told_apart() {
    ANVIL_FLAGS=(--timestamp 1000000000)
    start_chain alice bob
    rpc evm_setNextBlockTimestamp 1600000000 >/dev/null
    as alice start --clock 300d >/dev/null
    as bob join 1 >/dev/null
    play_moves 1 e4 e5
    pass_time 200000
    local node='eth_getLogs:kill:5 eth_getBlockByNumber:kill:40 *:arbitrum:all'
    expect_exit 0 through "$node" alice move 1 Nf3
    assert_json stdout '.moves == ["e2e4", "e7e5", "g1f3"]'
    expect_exit 0 through "$node" nobody export 1
    assert_contains stdout '[Date "2020.09.13"]'
}

test_a_range_of_events_shrinks_until_the_node_takes_it() {
    start_game
    rpc anvil_mine 40 >/dev/null
    expect_exit 0 through eth_getLogs:range=10:all alice move 1 e4
    assert_json stdout '.moves == ["e2e4"]'
    expect_exit 0 through eth_getLogs:range=1:all nobody status 1
    assert_json stdout '.moves == ["e2e4"]'
    expect_error "the node said: up to a 0 block range" through eth_getLogs:range=0:all nobody status 1
    assert_plies 1
}

test_a_failure_after_a_mined_move_says_that_it_was_mined() {
    start_game
    expect_error "a transaction was mined" through eth_getLogs:range=0:all alice move 1 e4
    as alice move 1 e4 >/dev/null
    assert_plies 1
}

test_a_refusal_is_read_under_any_http_status() {
    start_chain alice
    for status in 400 500; do
        expect_error "the contract refused: bad players" \
            through "*:status=$status:all" alice start --opponent "$(address alice)" --retries 0
    done
}

test_retry_after_is_obeyed() {
    start_game
    expect_exit 0 through '*:ban=2:all' alice move 1 e4 --retries 1
    assert_plies 1
}

test_play_outlasts_a_failing_node() {
    start_chain alice bob
    local faults game=0
    for faults in eth_estimateGas:busy:1:6 '*:error:14:30' "$SEND:drop:1:3" \
        'eth_gasPrice:result="0xffffffffffff":1:3' 'eth_getLogs:result=[]:1:20' \
        'eth_getBlockByNumber:result=null:2:4' eth_estimateGas:say=execution_reverted:1:6; do
        as alice start --sealed >/dev/null
        as bob join $((++game)) >/dev/null
        play_moves $game e4 e5
        expect_exit 0 through "$faults" alice play $game "${QUICK[@]}" --max-plies 2 \
            --retries 1 --wait 0 --poll 0.02
        assert_json stdout '.ending == "resignation"'
        assert_contains stderr "still trying"
    done
}

test_play_gives_up_once_its_clock_must_have_run_out() {
    start_game --clock 1 --increment 0 --window 1
    expect_error "HTTP status 503" through eth_call:busy:3:99999 bob play 1 "${QUICK[@]}" --retries 0
}

test_a_flag_falls_on_an_idle_chain() {
    ANVIL_FLAGS=("${LATE[@]}")
    start_game --stake 1
    play_moves 1 e4
    rpc evm_increaseTime 7200 >/dev/null
    expect_exit 0 through eth_estimateGas:geth:all alice claim 1
    assert_json stdout '.result == "1-0" and .ending == "timeout"'

    as alice start --sealed >/dev/null
    as bob join 2 >/dev/null
    play_moves 2 e4
    rpc evm_increaseTime 4000 >/dev/null
    expect_exit 0 through eth_estimateGas:geth:all alice play 2 "${QUICK[@]}"
    assert_json stdout '.result == "1-0" and .ending == "timeout"'
}

test_votes_and_entries_close_on_an_idle_chain() {
    ANVIL_FLAGS=("${LATE[@]}")
    start_chain alice bob carol
    as alice tournament-create --entry-time 2h >/dev/null
    as alice team-create --white "$(address alice)" --white "$(address carol)" \
        --black "$(address bob)" --vote-time 1h --open-time 1d >/dev/null
    for name in alice bob carol; do as $name team-join 1 >/dev/null; done
    as alice team-vote 1 e4 >/dev/null
    rpc evm_increaseTime 4000 >/dev/null
    expect_exit 0 through eth_estimateGas:geth:all alice team-claim 1
    assert_json stdout '.moves == ["e2e4"]'
    rpc evm_increaseTime 4000 >/dev/null
    expect_exit 0 through eth_estimateGas:geth:all bob tournament-claim 1
    assert_json stdout '.stage == "called off"'
}

test_a_fast_clock_opens_no_sealed_move() {
    ANVIL_FLAGS=("${LATE[@]}")
    start_game --sealed
    play_moves 1 e4
    expect_exit 0 as alice claim 1
    assert_json stdout '.pending and .moves == [] and .transactions == 1'
    assert_contains stderr "nothing to claim"
}

test_a_transaction_that_the_node_will_not_take_fails_at_once() {
    start_game
    local words
    # The kill is for a client that goes on waiting.
    for words in 'insufficient funds for gas * price + value' \
        'tx fee (1.20 ether) exceeds the configured cap (1.00 ether)'; do
        expect_error "$words" through "eth_getTransactionReceipt:kill:6 $SEND:say=${words// /_}:all" \
            alice move 1 e4
    done
    expect_error "less than block base fee" through \
        "eth_getTransactionReceipt:kill:6 $SEND:say=max_fee_per_gas_less_than_block_base_fee:all" \
        bob draw 1 --max-gas-price "$(jq -n "$(($(rpc eth_gasPrice))) / 1e6 | ceil / 1000")"
    as alice move 1 e4 >/dev/null
    assert_plies 1
}

test_an_underpriced_transaction_is_priced_higher() {
    start_game
    expect_exit 1 through "$SEND:drop:all" alice move 1 e4 --wait 0
    local first
    first=$(jq '.gas_prices_wei[0]' alice/chain-*/journal.json)
    expect_exit $KILLED through "$SEND:say=transaction_underpriced $SEND:late_kill:2" alice move 1 e4
    assert_json alice/chain-*/journal.json ".gas_prices_wei[-1] >= 1.1 * $first"
    as alice move 1 e4 >/dev/null
    assert_plies 1
}

test_a_node_that_is_indexing_is_waited_for() {
    start_game
    expect_exit 0 through eth_getTransactionReceipt:say=transaction_indexing_is_in_progress:1:12 \
        alice move 1 e4 --retries 1 --poll 0.02
    assert_plies 1
}

test_a_wallets_transaction_is_not_cancelled() {
    start_game
    rpc anvil_impersonateAccount "\"$(address alice)\"" >/dev/null
    rpc evm_setAutomine false >/dev/null
    rpc eth_sendTransaction "{\"from\": \"$(address alice)\", \"to\": \"0x$(printf '%040d' 4660)\",
        \"value\": \"0x7\", \"gasPrice\": \"$(rpc eth_gasPrice)\"}" >/dev/null
    expect_exit 0 through 'eth_getTransactionCount:mine:3:99' alice move 1 e4
    assert_json stdout '.moves == ["e2e4"]'
    assert_equal "$(rpc eth_getBalance "\"0x$(printf '%040d' 4660)\"" '"latest"')" 0x7
}

test_a_move_whose_block_is_taken_back_is_sent_again() {
    start_game
    expect_exit 0 through "$SEND:undo=eth_getTransactionReceipt eth_getTransactionReceipt:crowded:all" \
        alice move 1 e4 --poll 0.02
    assert_plies 1
    # With no sign of a public chain, it is at least not called a success.
    expect_error "does not show the move" through "$SEND:undo=eth_getTransactionReceipt" \
        bob move 1 e5 --poll 0.02
    as bob move 1 e5 >/dev/null
    assert_plies 2
}

test_play_sees_an_ending_taken_back() {
    start_game
    play_moves 1 e4
    rpc evm_mine >/dev/null
    expect_exit 0 through "$SEND:undo=eth_call" bob play 1 "${QUICK[@]}" --max-plies 1 --poll 0.02
    assert_json stdout '.ending == "resignation" and .transactions == 2'
}

test_a_game_that_a_reorganisation_renumbers_keeps_its_secret() {
    start_chain alice bob
    local snapshot sent
    snapshot=$(rpc evm_snapshot)
    as alice start --sealed >/dev/null
    sent=$(rpc eth_getRawTransactionByBlockNumberAndIndex '"latest"' '"0x0"')
    rpc evm_revert "\"$snapshot\"" >/dev/null
    as bob start --sealed --side black >/dev/null
    rpc eth_sendRawTransaction "\"$sent\"" >/dev/null
    as alice join 1 >/dev/null
    as bob join 2 >/dev/null
    for game in 1 2; do
        play_moves $game e4 e5 Nf3
        assert_json moved.json '.moves == ["e2e4", "e7e5"]'
    done
}

test_a_chain_started_afresh_gets_fresh_secrets() {
    start_chain alice bob
    as alice start --sealed >/dev/null
    as alice team-create --white "$(address bob)" --black "$(address alice)" >/dev/null
    local snapshot
    for life in first second; do
        snapshot=$(rpc evm_snapshot)
        as bob join 1 >/dev/null
        as bob team-join 1 >/dev/null
        as alice team-join 1 >/dev/null
        as bob team-vote 1 e4 >/dev/null
        cksum bob/chain-*/0x*-1.secret >$life
        rpc evm_revert "\"$snapshot\"" >/dev/null
    done
    assert_equal "$(sort -u first second | wc -l)" 4 "different secrets"
}

test_an_api_key_stays_out_of_messages() {
    anvil_start
    local host=${ANVIL_URL#http://} status=(plykiln-engine chain status --keys nobody --rpc)
    expect_error "$ANVIL_URL: HTTP status" "${status[@]}" "http://me:hush@$host/v2/hush?key=hush"
    assert_lacks stderr hush
    expect_exit 2 "${status[@]}" "wss://$host/v2/hush"
    assert_lacks stderr hush
}

run_tests
