#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../../support/harness.sh"
# shellcheck source=tests/engine/serve/support.sh
. "$ROOT/tests/engine/serve/support.sh"

setup() { make_served_nets; }

BLACK_MATES="r5k1/8/8/8/8/8/5PPP/6K1 b - - 0 1"

# call CODE ROUTE CURL_OPTION...: leaves the body in the file reply.
call() {
    assert_equal "$(curl -s --noproxy '*' --path-as-is -o reply -w '%{http_code}' "${@:3}" "$URL$2")" \
        "$1" "status of ${*:2}"
}

# ask CODE ROUTE NAME=VALUE...
ask() {
    local pair options=(--get)
    for pair in "${@:3}"; do options+=(--data-urlencode "$pair"); done
    call "$1" "$2" "${options[@]}"
}

# refused CAUSE ROUTE NAME=VALUE...
refused() {
    ask 400 "${@:2}"
    jq -r .error reply >cause
    assert_contains cause "$1"
}

test_moves_are_those_of_uci_and_scores_are_whites() {
    start_server --threads 1
    ask 200 /move position=startpos "moves=e4 e7e5,Nf3" search=policy
    printf 'setoption name Search value policy\nposition startpos moves e2e4 e7e5 g1f3\ngo nodes 1\n' |
        plykiln-engine --net "$FIXTURES/net.safetensors" >uci
    assert_contains uci "bestmove $(jq -r .move reply)"
    local centipawns
    centipawns=$(grep -o 'score cp [-0-9]*' uci | tail -n 1 | cut -d ' ' -f 3)
    ask 200 /eval position=startpos "moves=e4 e5 Nf3"
    assert_json reply "(.eval * 100 | round) == -($centipawns) and .mate == null and .nodes == 1"

    for search in puct beam alphabeta; do
        ask 200 /move "position=$BLACK_MATES" search=$search nodes=400
        assert_json reply '.move == "a8a1" and .san == "Ra1#" and .pv == ["a8a1"] and .mate == -1'
    done
    ask 200 /eval "position=$BLACK_MATES"
    assert_json reply '.mate == -1 and .eval == -300 and .wdl == [0, 0, 1]'
    ask 200 /eval "position=$BLACK_MATES" moves=Ra1
    assert_json reply '.mate == 0 and .eval == -300 and .ending == "checkmate"'
    ask 200 /move "position=$BLACK_MATES" moves=Ra1
    assert_json reply '.move == null and .pv == []'
}

test_each_net_answers_for_itself() {
    start_server --threads 1
    ask 200 /nets
    assert_json reply '.default == "tiny" and (.nets[:3] | map([.name, .policy, .ratings])) ==
        [["tiny", true, false], ["rated", true, true], ["value", false, false]]'
    ask 200 /policy position=startpos top=100
    assert_json reply '.source == "policy" and (.moves | map(.probability) |
        length == 20 and (add - 1 | fabs) < 1e-4 and . == (sort | reverse))'
    ask 200 /policy position=startpos net=rated rating=1000 && mv reply weak
    ask 200 /policy position=startpos net=rated rating=2400
    [[ $(<weak) != "$(<reply)" ]] || fail "the rating changed nothing"
    ask 200 /move 'position=4k3/8/8/8/8/8/8/2B1K3 w - -' net=rated rating=2400
    assert_json reply '.eval == 0'
    ask 200 /move position=startpos net=rated rating=2400 temperature=0 && mv reply move
    ask 200 /policy position=startpos net=rated rating=2400
    assert_json move ".move == $(jq '.moves[0].uci' reply)"
    ask 200 /policy "position=$BLACK_MATES" net=value
    assert_json reply '.source == "search" and .moves[0].san == "Ra1#"'
    ask 200 /move position=startpos net=value search=none
    assert_json reply '.net == "value" and .depth == 1'
}

test_a_request_can_turn_the_servers_temperature_off() {
    start_server --threads 1 --option Temperature=100
    ask 200 /policy position=startpos && mv reply policy
    for seed in {1..5}; do
        ask 200 /move position=startpos search=policy temperature=0 "seed=$seed"
        assert_json reply ".move == $(jq '.moves[0].uci' policy)"
    done
}

test_the_rules_and_pgn() {
    start_server --threads 1
    ask 200 /game "position=r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
    assert_json reply '(.legal | length) == 48 and any(.legal[]; .uci == "e1g1" and .rook == "h1")'
    ask 200 /game position=startpos "moves=Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8"
    assert_json reply '.ending == "threefold repetition" and .result == "1/2-1/2"'

    ask 200 /pgn position=startpos "moves=f3 e5 g4 Qh4" 'White=A "B" \ é' Result=1-0
    assert_contains reply "2. g4 Qh4# 0-1"
    { printf '\xef\xbb\xbf' && cat reply reply; } | sed 's/$/\r/' >two.pgn
    call 200 /pgn --data-binary @two.pgn -H 'Transfer-Encoding: chunked'
    assert_json reply '.tags.White == "A \"B\" \\ é" and .more_games and .check == "e1"'
    call 400 /pgn --data-binary $'1. e4 e5\n2. Ke3'
    assert_json reply '.error | startswith("line 2")'
    call 400 /pgn --data-binary ''
}

test_bad_requests_say_why() {
    start_server --threads 1 --max-time 2s
    refused "position is missing" /move
    refused "bad FEN" /eval "position=8/8 w - -"
    refused "ply 2: e6e5 is illegal" /game position=startpos "moves=e4 e6e5"
    refused "from 1 to 2000" /move position=startpos time=2001
    refused "unknown parameter 'tim'" /move position=startpos tim=1
    refused "given twice" /move position=startpos position=startpos
    refused "search takes" /move position=startpos search=deep
    refused "needs a net with a policy head" /move position=startpos net=value search=policy
    refused "over 2000" /game position=startpos "moves=$(printf 'Nf3,Nf6,Ng1,Ng8,%.0s' {1..501})"
    call 400 '/eval?position=startpos%00x'
    call 400 '/eval?position=%ff%fe' && assert_json reply .error
    call 405 /move -X DELETE && assert_json reply .error
    call 400 "/eval?position=$(printf '%020000d' 0)" && assert_json reply .error
    head -c 2000000 /dev/zero >large
    call 413 /pgn --data-binary @large -H Expect: && assert_json reply .error
    call 413 /pgn --data-binary @large -H 'Transfer-Encoding: chunked'
    call 200 /health
}

test_no_request_names_a_file() {
    echo private >note.txt
    cp "$FIXTURES/net.safetensors" other.safetensors
    start_server --threads 1
    for path in /note.txt "$PWD/note.txt" "/../${PWD##*/}/note.txt" /%2e/note.txt; do
        call 404 "$path"
        assert_lacks reply private
    done
    for name in other.safetensors "$PWD/other.safetensors"; do
        refused "no net is called" /move position=startpos "net=$name"
    done
    refused "unknown parameter" /move position=startpos SyzygyPath=.
    ask 200 /nets
    assert_lacks reply /
}

test_every_documented_route_is_served() {
    start_server --threads 1
    call 200 /openapi.yaml
    cmp reply "$ROOT/docs/openapi.yaml"
    assert_contains reply "  version: $(plykiln-engine --version | awk 'NR == 1 { print $2 }')"
    mapfile -t routes < <(sed -n 's|^  \(/[a-z]*\):$|\1|p' reply)
    ((${#routes[@]} >= 7))
    for route in "${routes[@]}"; do
        if [[ $route == /nets || $route == /health ]]; then ask 200 "$route"; else
            ask 200 "$route" position=startpos
        fi
    done
}

test_start_up_errors() {
    start_server --threads 1
    assert_equal "$URL" "http://127.0.0.1:$PORT"
    local net=$FIXTURES/net.safetensors
    expect_error "Address already in use" plykiln-engine serve --net "$net" --port "$PORT"
    expect_error "missing.safetensors" plykiln-engine serve --net missing.safetensors --port 0
    expect_exit 2 plykiln-engine serve --net "$net" --net "$net" --port 0
    expect_exit 2 plykiln-engine serve --net "$net" --host 127.0.0.1:0,127.0.0.1 --port 0
}

test_rude_clients_hold_nobody_up() {
    start_server --threads 1 --queue 1 --max-time 10m --max-wait 10m --timeout 2
    python3 "$ROOT/tests/engine/serve/rude_clients.py" "$PORT" "$SERVER"
    wait "$SERVER"
}

test_other_sites_are_refused_unless_allowed() {
    start_server --allow-host Chess.Example
    local want path headers header flags
    while IFS='|' read -r want path headers; do
        IFS='|' read -ra headers <<<"$headers"
        flags=()
        for header in "${headers[@]}"; do flags+=(-H "$header"); done
        assert_equal "$(curl -s --noproxy '*' -o body -w '%{http_code}' "${flags[@]}" "$URL$path")" "$want" "${headers[*]}"
    done <<END
403|/health|Host: other.example:$PORT
403|/|Host: localhost.other.example
403|/health|Host: other.example|Origin: http://other.example
403|/health|Origin: http://other.example
403|/health|Origin: http://127.0.0.1:1
403|/health|Origin: null
403|/eval?position=startpos|Sec-Fetch-Site: cross-site
200|/|Sec-Fetch-Site: cross-site
200|/health|Origin: $URL|Sec-Fetch-Site: same-origin
200|/health|Host: localhost:9000|Origin: http://localhost:9000
200|/health|Host: [::1]:$PORT
200|/health|Host: chess.example
200|/health|Origin: https://chess.example|Sec-Fetch-Site: cross-site
END
}

test_a_foreign_host_is_refused_by_default() {
    start_server
    assert_equal "$(curl -s --noproxy '*' -o body -w '%{http_code}' -H 'Host: other.example' "$URL/health")" 403
    assert_json body '.error | contains("--allow-host")'
}

run_tests
