#!/usr/bin/env bash
# Two-player games through the C client, against the real contracts.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/chain/support/client.sh
source "$ROOT/tests/chain/support/client.sh"

QUICK=(--nodes 200 --option Hash=1)

test_a_sealed_move_is_read_by_its_players_alone() {
    start_chain alice bob carol
    as alice start --sealed --stake 1.5 >started
    assert_json started '.game == 1 and .stage == "seating" and .terms.stake == "1.5"'
    expect_error "over --max-stake" as bob join 1 --max-stake 1
    as bob join 1 --max-stake 1.5 >/dev/null
    expect_error "has no seat" as carol join 1
    play_moves 1 f3 e5 g4
    for name in alice bob; do
        as $name status 1 >seen
        assert_json seen '.moves == ["f2f3", "e7e5"] and .sealed_move == "g2g4"'
    done
    for name in carol nobody; do
        as $name status 1 >seen
        assert_json seen '.moves == ["f2f3", "e7e5"] and .pending and (has("sealed_move") | not)'
    done
    expect_error "it is Black's turn" as alice move 1 a3
    expect_error "illegal" as bob move 1 Qh5
    expect_error "at ply 3, not 1" as bob move 1 Qh4 --ply 1
    expect_error "has not joined" as carol move 1 Qh4
    as bob move 1 Qh4 >ended
    assert_json ended '.result == "0-1" and .ending == "checkmate" and .plies == 4'
    as bob withdraw >paid
    assert_json paid '.withdrawn == "3"'
    as bob status >account
    assert_json account '.credit == "0" and (.balance | tonumber) > 101.4'
}

test_special_moves_survive_sealing_and_export() {
    need_program pgn-extract
    start_chain alice bob
    local moves=(e4 Nf6 e5 d5 exd6 Nc6 dxc7 Bg4 Nf3 Qd7 Be2 e6 O-O Bd6 c8=N Qc7 a3 O-O a4)
    for kind in --sealed --seeded; do
        game=$(as bob start --side black --opponent "$(address alice)" $kind | jq .game)
        as alice join "$game" >/dev/null
        as bob claim "$game" >/dev/null
        play_moves "$game" "${moves[@]}"
        as alice resign "$game" >/dev/null
        as nobody export "$game" -o "$game.pgn" --log-blocks 3
        assert_contains "$game.pgn" "[White \"$(address alice)\"]"
        assert_contains "$game.pgn" '[Termination "normal"]'
        assert_contains "$game.pgn" '[TerminationDetails "resignation"]'
        pgn-extract -s -Wuci "$game.pgn" | tr '\n' ' ' >replayed
        assert_contains replayed "e5d6 b8c6 d6c7 c8g4 g1f3 d8d7 f1e2 e7e6 e1g1 f8d6 c7c8N d7c7 a2a3 e8g8 a3a4"
        assert_contains replayed '[Result "0-1"]'
    done
    expect_error "--force" as nobody export 1 -o 1.pgn
}

test_draws_cancellations_and_timeouts_pay_the_right_player() {
    start_chain alice bob
    as alice start --stake 1 >/dev/null
    as nobody export 1 >game.pgn
    assert_contains game.pgn '[Black "?"]'
    assert_contains game.pgn '[Termination "unterminated"]'
    as alice resign 1 >ended
    assert_json ended '.ending == "cancelled"'
    as nobody export 1 >game.pgn
    assert_contains game.pgn '[Termination "abandoned"]'
    assert_credit alice 1

    as alice start --stake 1 >/dev/null
    as bob join 2 >/dev/null
    as alice draw 2 >offered
    assert_json offered '.stage == "playing" and .white.offers_draw'
    as bob draw 2 >ended
    assert_json ended '.result == "1/2-1/2" and .ending == "agreed draw"'
    assert_credit alice 2

    # Bob walks away with a sealed move pending and his seed unopened.
    as alice start --stake 1 --sealed --seeded --deposit 0.25 --clock 1d --window 1d >/dev/null
    as bob join 3 >/dev/null
    as alice move 3 e4 >/dev/null
    as alice claim 3 >early
    assert_json early '.transactions == 0 and .stage == "playing"'
    pass_time 90000
    as alice claim 3 >ended
    assert_json ended '.result == "1-0" and .ending == "timeout" and .white.seed_opened'
    as nobody export 3 >game.pgn
    assert_contains game.pgn '[Termination "time forfeit"]'
    pass_time 90000
    as alice claim 3 >/dev/null
    assert_credit alice 4.5
    assert_credit bob 1
}

test_the_last_command_of_a_game_leaves_nothing_sealed_or_owed() {
    start_chain alice bob
    as alice start --seeded --deposit 1 >/dev/null
    as bob join 1 >/dev/null
    play_moves 1 f3 e5 g4 Qh4
    assert_json moved.json '.ending == "checkmate" and .black.seed_opened'

    as alice start --sealed >/dev/null
    as bob join 2 >/dev/null
    play_moves 2 e4
    as alice draw 2 >offered
    assert_json offered '.pending'
    as bob draw 2 >ended
    assert_json ended '.ending == "agreed draw" and .moves == ["e2e4"] and (.pending | not)'

    # With no deposit to claim, `play` has no reason to wait for Bob's seed.
    as alice start --seeded --window 300d >/dev/null
    as bob join 3 >/dev/null
    play_moves 3 f3 e5 g4
    as alice resign 3 >/dev/null
    as alice play 3 "${QUICK[@]}" >ended
    assert_json ended '.white.seed_opened and (.black.seed_opened | not)'
}

test_a_lost_secret_does_not_lock_the_stake() {
    start_chain alice bob
    for game in 1 2; do
        as alice start --sealed --seeded --stake 1 >/dev/null
        as bob join $game >/dev/null
        play_moves $game e4
    done
    rm alice/chain-*/*.secret
    expect_exit 0 as alice status 1
    assert_json stdout '.pending and (has("sealed_move") | not)'
    assert_contains stderr "secret is missing"
    as alice resign 2 >ended
    assert_json ended '.ending == "resignation"'
    pass_time 8000
    expect_error "secret is missing" as alice claim 1
    as alice claim 1 --force >ended
    assert_json ended '.ending == "abandoned"'
    assert_credit alice 1
}

test_terms_too_quick_to_meet_are_not_joined() {
    start_chain alice bob
    as alice start --stake 1 --side black --clock 1 >/dev/null
    as alice start --seeded --deposit 1 --window 59 >/dev/null
    as alice tournament-create --fee 1 --window 5 >/dev/null
    as alice team-create --white "$(address alice)" --black "$(address bob)" --deposit 1 \
        --open-time 5 >/dev/null
    expect_error "allow 1 s to act, which is under --min-time" as bob play 1 "${QUICK[@]}"
    expect_error "allow 59 s" as bob join 2
    expect_error "allow 5 s" as bob tournament-enter 1
    expect_error "allow 5 s" as bob team-join 1
    assert_equal "$(nonce bob)" 0
    as bob tournament-enter 1 --min-time 5 >/dev/null
    as alice start --window 1 >/dev/null
    as bob join 3 >joined
    assert_json joined '.stage == "playing"'
}

test_a_replaced_key_is_kept() {
    plykiln-engine chain keys --keys alice --json | jq -r .address >alice.address
    plykiln-engine chain keys --keys alice --force --json >made
    assert_json made ".new and .address != \"$(address alice)\""
    mv "alice/$(address alice).key" alice/account.key
    plykiln-engine chain keys --keys alice --json >restored
    assert_json restored ".address == \"$(address alice)\""
}

test_a_key_that_cannot_be_read_is_not_replaced() {
    local replace=(plykiln-engine chain keys --keys alice --force)
    "${replace[@]}"
    cp alice/account.key before
    chmod 644 alice/account.key
    expect_error "chmod 600" "${replace[@]}"
    cmp before alice/account.key
    chmod 600 alice/account.key
    printf '\2' | dd of=alice/account.key bs=1 seek=8 conv=notrunc status=none
    expect_error "needs a newer plykiln" "${replace[@]}"
}

test_an_audit_passes_sampled_moves_and_catches_another_player() {
    start_chain alice bob
    local sampler=(--net human --option Search=policy --option Temperature=1)
    for game in 1 2; do
        as alice start --seeded --deposit 1 >/dev/null
        in_background alice play $game "${sampler[@]}" --max-plies 24
        in_background bob play $game "${QUICK[@]}"
        await_players
        jq -c .moves alice.json >>games
    done
    assert_equal "$(sort -u games | wc -l)" 2 "different games from different seeds"
    assert_credit alice 2
    expect_exit 0 as nobody audit 2 --side white "${sampler[@]}"
    assert_json stdout ".passed and .exact == ($(jq .plies alice.json) / 2 | ceil) and .exact > 1"
    expect_exit 0 as nobody audit 2 --side black "${QUICK[@]}"
    expect_exit 3 as nobody audit 2 "${sampler[@]}" --option Temperature=5
    assert_json stdout '(.passed | not) and .different == (.differences | length) and .different > 0'

    as alice start --seeded >/dev/null
    expect_error "has not opened a seed" as nobody audit 3
}

test_a_proof_follows_the_chain_id() {
    ANVIL_FLAGS=(--chain-id 11155111)
    start_chain alice bob
    expect_error "on chain 11155111, not 31337" as alice start --chain-id 31337
    as alice start --sealed --chain-id 11155111 >/dev/null
    as bob join 1 >/dev/null
    play_moves 1 e4 e5
    assert_json moved.json '.moves == ["e2e4"] and .sealed_move == "e7e5"'
}

test_other_code_and_bad_requests_are_refused() {
    start_chain alice bob
    plykiln-engine chain keys --keys pauper >/dev/null
    expect_error "holds 0 ether" as pauper start
    expect_error "no account here" as nobody start
    expect_error "there is no game 7" as alice status 7
    expect_error "over --max-gas-price" as alice start --max-gas-price 0.000001
    expect_error "the contract refused: bad players" as alice start --opponent "$(address alice)"
    expect_exit 2 as alice start --stake 1e3
    expect_exit 2 as alice start --deposit 1
    expect_exit 2 as alice start --clock 0
    expect_exit 2 as alice start --seed 1
    expect_exit 2 as alice join 0
    expect_exit 2 plykiln-engine chain status --keys bob --rpc "$ANVIL_URL"
    expect_error "no plykiln directory" plykiln-engine chain status --keys bob --rpc "$ANVIL_URL" \
        --contract "$(address alice)"

    # A directory whose first part is its second.
    local verifier
    verifier=$(rpc eth_getStorageAt "\"$CONTRACT\"" '"0x1"' '"latest"')
    rpc anvil_setStorageAt "\"$CONTRACT\"" '"0x0"' "\"$verifier\"" >/dev/null
    expect_error "rules contract is not the one built into" as bob start --stake 1
    assert_equal "$(nonce bob)" 0
    as bob start --trust-contract >started
    assert_json started '.game == 1'
}

test_a_passphrase_locks_the_account() {
    local keys=(plykiln-engine chain keys --keys alice --json)
    echo 'correct horse' >phrase
    printf '0x%s \r\n' "$(printf '46%.0s' {1..32})" >exported
    "${keys[@]}" --import exported --passphrase-file phrase >made
    assert_json made '.new and .address == "0x9d8A62f656a8d1615C1294fd71e9CFb3E4855A4F"'
    assert_equal "$(stat -c %a alice alice/account.key | xargs)" "700 600"
    expect_error "--force" "${keys[@]}" --import exported
    expect_error "64 hexadecimal digits" "${keys[@]}" --import phrase --force
    start_chain bob alice
    assert_equal "$(address alice)" "$(jq -r .address made)"
    expect_error "locked with a passphrase" as alice start </dev/null
    as alice start --passphrase-file phrase >started
    assert_json started '.game == 1'
}

run_tests
