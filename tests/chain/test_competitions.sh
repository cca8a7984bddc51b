#!/usr/bin/env bash
# A tournament, team games and an encrypted net's game, each to its end through the C client.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/chain/support/client.sh
source "$ROOT/tests/chain/support/client.sh"

QUICK=(--nodes 200 --option Hash=1)

test_a_four_player_tournament_pays_its_prizes() {
    start_chain alice bob carol dave
    as alice tournament-create --seats 4 --fee 1 --prize 6 --prizes 60,30,10 --sealed --seeded \
        --stake 0.5 --deposit 0.25 >created
    assert_json created '.tournament == 1 and .stage == "entering" and .pool == "6"'
    expect_error "joining costs 3.25 ether" as bob tournament-enter 1 --max-stake 3
    as bob tournament-enter 1 >/dev/null
    # Each gives up sooner than the one before, and too soon for a mate, which fixes the standings.
    local name plies=8
    for name in alice bob carol dave; do
        in_background $name tournament-play 1 "${QUICK[@]}" --max-plies $plies
        plies=$((plies - 2))
    done
    await_players
    assert_json dave.json '.stage == "finished" and (.games | length) == 6 and .pool == "10"'
    assert_json dave.json "[.standings[].points] == [3, 2, 1, 0]
        and .standings[0].player == \"$(address alice)\""
    # A prize, both stakes of each win, and three deposits.
    assert_credit alice 9.75
    assert_credit bob 5.75
    assert_credit carol 2.75
    assert_credit dave 0.75
    as alice withdraw >paid
    assert_json paid '.withdrawn == "9.75" and .transactions == 2'
}

test_a_tournament_outlasts_absent_players() {
    start_chain alice bob carol
    expect_exit 2 as alice tournament-create --prizes 30,70
    as alice tournament-create --seats 3 --fee 1 --entry-time 1h >/dev/null
    as bob tournament-enter 1 >/dev/null
    pass_time 4000
    as carol tournament-claim 1 >ended
    assert_json ended '.stage == "called off"'
    assert_credit bob 1

    as alice tournament-create --seats 2 --fee 1 >/dev/null
    as bob tournament-enter 2 >/dev/null
    as carol tournament-enter 2 >/dev/null
    as alice tournament-claim 2 >started
    as carol join "$(jq '.games[0]' started)" >/dev/null
    pass_time 4000
    as alice tournament-claim 2 >ended
    assert_json ended '.stage == "finished"'
    assert_credit carol 2
}

create_team_game() {
    start_chain alice bob carol dave
    as alice team-create --white "$(address alice)" --white "$(address bob)" \
        --black "$(address carol)" --black "$(address dave)" --stake 1 --deposit 0.5 \
        --vote-time 1h --open-time 1h >/dev/null
}

test_ballots_cast_by_hand_decide_a_team_game() {
    create_team_game
    for name in alice bob carol dave; do as $name team-join 1 >/dev/null; done
    vote() {
        as "$1" team-vote 1 "$2" >/dev/null
        as "$3" team-vote 1 "$4" >/dev/null
        as "$3" team-claim 1 >/dev/null
        as "$1" team-claim 1 >state
    }
    expect_error "not waiting for your ballot" as carol team-vote 1 e5
    vote alice f3 bob e4
    vote carol e5 dave e5
    assert_json state '.moves == ["f2f3", "e7e5"]'
    # Alice never opens hers, so Bob's counts and her deposit goes to Black.
    as alice team-vote 1 d4 >/dev/null
    as bob team-vote 1 g4 >/dev/null
    as bob team-claim 1 >/dev/null
    pass_time 4000
    as carol team-claim 1 >/dev/null
    vote carol Qh4 dave Nc6
    assert_json state '.result == "0-1" and .ending == "checkmate"'
    assert_credit alice 0.5
    assert_credit dave 3.25
    as nobody export 1 --team >game.pgn
    assert_contains game.pgn "1. f3 e5 2. g4 Qh4# 0-1"
}

test_nets_vote_until_a_team_gives_up() {
    create_team_game
    local name
    for name in alice bob carol dave; do
        in_background $name team-play 1 "${QUICK[@]}" --max-plies 5
    done
    until as nobody team-status 1 | grep -q '"plies": *5'; do
        kill -0 "${PLAYER_PIDS[@]}" || fail "a player has stopped:"$'\n'"$(tail -n 5 ./*.log)"
        sleep 0.5
    done
    pass_time 8000
    await_players
    assert_json dave.json '.result == "1-0" and .ending == "timeout" and .plies == 5'
    # Two stakes, and the deposits of three ballots.
    assert_credit bob 3.5
}

# Sets SERVER_URL.
serve_encrypted() {
    mkfifo announcement
    plykiln-engine serve --port 0 --fhe-net "$1" --fhe-parameters 8192:44+3x33+46 \
        --threads 1 --timeout 300s --json >announcement &
    SERVER_PID=$!
    trap 'kill $SERVER_PID; anvil_stop' EXIT
    SERVER_URL=$(timeout 300 head -n 1 announcement | jq -er .url)
}

test_an_encrypted_net_plays_a_sealed_game_and_passes_its_audit() {
    local net=$ROOT/tests/engine/fhe/version-1/net.safetensors
    start_chain alice bob
    serve_encrypted "$net"
    as alice start --sealed --seeded --stake 1 >/dev/null
    in_background alice play 1 --fhe "$SERVER_URL" --option Temperature=1
    in_background bob play 1 "${QUICK[@]}" --max-plies 25
    await_players
    assert_json alice.json '.stage == "over" and .result != "*" and .moves_sent >= 2'
    local audit=(as nobody audit 1 --side white --net "$net" --encrypted)
    expect_exit 0 "${audit[@]}" --option Temperature=1
    assert_json stdout ".exact + .near == $(jq .moves_sent alice.json)"
    expect_exit 3 "${audit[@]}"
    expect_exit 0 "${audit[@]}" --tolerance 1
    assert_json stdout '.near > 0'
}

test_an_encrypted_net_without_a_policy_passes_its_audit() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 20 --threads 1 -o shards
    plykiln-train "$ROOT/tests/chain/value.ini" --data shards --out run --steps 5 --batch 8 \
        --threads 1 --device cpu
    plykiln-train export run/last.h5 -o net.safetensors
    start_chain alice bob
    serve_encrypted net.safetensors
    as alice start --seeded >/dev/null
    in_background alice play 1 --fhe "$SERVER_URL"
    in_background bob play 1 "${QUICK[@]}" --max-plies 5
    await_players
    local audit=(as nobody audit 1 --net net.safetensors --encrypted)
    expect_exit 0 "${audit[@]}" --side white
    assert_json stdout '.exact + .near == 3'
    expect_exit 3 "${audit[@]}" --side black --tolerance 0
    expect_exit 0 "${audit[@]}" --side black --tolerance 2
}

run_tests
