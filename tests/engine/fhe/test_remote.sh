#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

setup() {
    need_command serve
    need_command fhe client
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 50 -o shards
    plykiln-train "$ROOT/tests/engine/fhe/small.ini" --data shards --out run --steps 30 --batch 32 \
        --threads 1 --device cpu
    plykiln-train export run/last.h5 -o net.safetensors
}

start_server() {
    NET=$FIXTURES/net.safetensors
    mkfifo announcement
    plykiln-engine serve --port 0 --net "$NET" --fhe-net "$NET" --fhe-parameters 8192:44+3x33+46 \
        --threads 1 --timeout 60s --json >announcement &
    SERVER=$!
    trap 'kill $SERVER' EXIT
    URL=$(head -n 1 announcement | jq -er .url)
}

post() { curl -s --noproxy '*' -o body -w '%{http_code}' --data-binary "@$2" "${URL}fhe/$1"; }

test_whole_games_are_played_through_the_server() {
    start_server
    need_program stockfish
    expect_exit 0 plykiln-eval match "uci:plykiln-engine fhe client --server $URL" uci:stockfish \
        --games 2 --nodes 300 --concurrency 1 --json
    assert_json stdout '.wins + .draws + .losses == 2 and ([.forfeits[]] | add // 0) == 0'
}

test_the_client_plays_the_clear_moves() {
    start_server
    printf '%s\n' 'setoption name Search value policy' 'setoption name UCI_ShowWDL value true' \
        'position startpos' 'go nodes 1' ucinewgame \
        'position startpos moves e2e4 e7e5 g1f3' 'go nodes 1' >script
    plykiln-engine fhe client --server "$URL" <script >encrypted
    plykiln-engine --net "$NET" <script >clear
    assert_equal "$(grep -c '^bestmove [a-h]' encrypted)" 2
    assert_equal "$(grep ^bestmove encrypted)" "$(grep ^bestmove clear)"
    # The same probabilities of a draw too, but for rounding.
    paste <(grep -o ' wdl [0-9]* [0-9]*' encrypted) <(grep -o ' wdl [0-9]* [0-9]*' clear) |
        awk 'NF != 6 || ($3 - $6)^2 > 15^2 { wrong = 1 } END { exit wrong || NR < 2 }'
}

test_the_routes_refuse_what_they_cannot_answer() {
    need_program curl
    start_server
    local fen='4k3/8/8/8/8/8/4P3/4K3 w - -'
    curl -sf --noproxy '*' -o net.json "${URL}fhe/net"
    assert_equal "$(sed -n 's|^  /fhe/\(.*\):$|\1|p' "$ROOT/docs/openapi.yaml" | xargs)" "net keys infer"
    plykiln-engine fhe keygen --net net.json --keys keys
    plykiln-engine fhe encrypt --keys keys --fen "$fen" -o query
    assert_equal "$(post infer query)" 404
    head -c 9000 keys/eval.key >short
    assert_equal "$(post keys short)" 400
    assert_json body '.error | contains("cut short")'
    assert_equal "$(post infer keys/eval.key)" 413
    assert_equal "$(post keys keys/eval.key)" 200
    assert_equal "$(post infer query)" 200
    plykiln-engine fhe decrypt --keys keys --fen "$fen" body
}

run_tests
