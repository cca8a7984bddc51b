#!/usr/bin/env bash
# What a dishonest server can get from a client.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

OLD=$ROOT/tests/engine/fhe/version-1
FEN='4k3/8/8/8/8/8/4P3/4K3 w - -'
SMALL=4096:38+1x28+40 # At its limit, so with the least budget.

setup() { need_program python3; }
fhe() { plykiln-engine fhe "$@" --threads 1; }
tamper() { python3 "$ROOT/tests/engine/fhe/tamper.py" "$@"; }
decrypt() { fhe decrypt --keys keys --fen "$FEN" "$@"; }

# ask KEYS NAME: leaves the query NAME and NAME-reply.
ask() {
    fhe encrypt --keys "$1" --fen "$FEN" -o "$2"
    fhe infer --net "$OLD/net.safetensors" --eval-key keys/eval.key "$2" -o "$2-reply"
}

make_key_and_ask() {
    fhe keygen --net "$OLD/net.safetensors" --parameters "${1:-$SMALL}" --keys keys --json >key.json
    ask keys query
}

test_a_key_decrypts_only_its_budget_even_side_by_side() {
    make_key_and_ask 8192:60+2x40+60
    assert_json key.json '.decryptions == 16' # 8192 (1 - 200 / 214) / 32
    expect_error 'another position' fhe decrypt --keys keys --fen "${FEN/ w / b }" query-reply
    for _ in {1..20}; do decrypt query-reply >>moves 2>/dev/null & done
    wait
    assert_equal "$(grep -c ^move moves)" 16
    mv keys moved && mkdir -m 700 keys && cp -p moved/{secret.key,net.json} keys
    expect_error 'budget of 16' decrypt query-reply
    expect_error 'budget of 16' fhe encrypt --keys keys --fen "$FEN" -o next
}

test_a_key_of_version_1_gets_a_budget_and_keeps_its_passphrase() {
    cp -r "$OLD/keys" . && chmod -R go= keys
    echo 'version one' >phrase
    for _ in 1 2 3; do decrypt "$OLD/reply" --passphrase-file phrase; done
    expect_error 'budget of 3' decrypt "$OLD/reply" --passphrase-file phrase
}

test_a_reply_stripped_of_its_tag_is_refused() {
    make_key_and_ask
    tamper untag query-reply stripped
    expect_error 'names none' fhe decrypt --keys keys --fen "${FEN/ w / b }" stripped
    expect_error 'position tag' decrypt stripped --query query
    mkdir asker && cp keys/{net.json,public.key} asker
    ask asker public
    decrypt public-reply --query public
    decrypt query-reply
}

test_a_key_that_has_refused_a_reply_is_finished() {
    make_key_and_ask
    tamper noise query-reply noisy
    expect_error 'decrypts to noise' decrypt noisy
    expect_error 'has refused a reply' decrypt query-reply
    expect_error 'has refused a reply' fhe encrypt --keys keys --fen "$FEN" -o next
}

# session HOW COMMAND...: through a proxy. Leaves `requests` and `moves`, each on one line.
session() {
    mkfifo announcement
    plykiln-engine serve --port 0 --fhe-net "$OLD/net.safetensors" --fhe-parameters $SMALL --threads 1 \
        --json >announcement &
    SERVER=$!
    trap 'kill $SERVER $PROXY' EXIT
    python3 "$ROOT/tests/engine/fhe/tamper.py" "$1" "$(head -n 1 announcement | jq -er .url)" >log 2>/dev/null &
    PROXY=$!
    until [[ -s log ]]; do kill -0 $PROXY && sleep 0.05; done
    printf '%s\n' "${@:2}" | no_proxy='*' plykiln-engine fhe client --server "http://127.0.0.1:$(head -n 1 log)" >answers
    sed -n 's|^/fhe/||p' log | xargs >requests
    awk '/^bestmove/ { print $2 == "0000" ? "none" : "move" }' answers | xargs >moves
}

test_the_client_changes_keys_without_a_new_game() {
    session honest "go nodes "{1..7}
    assert_equal "$(cat requests)" 'net keys infer infer infer keys infer infer infer keys infer'
    assert_lacks moves none
}

hears_nothing_after() {
    session "$1" 'go nodes 1' 'go nodes 1' ucinewgame isready 'go nodes 1'
    assert_equal "$(cat requests)" 'net keys infer'
    assert_equal "$(cat moves)" 'none none none'
    assert_contains answers 'ends the session'
}

test_the_server_hears_nothing_after_noise() { hears_nothing_after noise; }
test_the_server_hears_nothing_after_a_stripped_tag() { hears_nothing_after untag; }

run_tests
