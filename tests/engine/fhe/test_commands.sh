#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

FEN='r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R b KQkq - 3 3'
SET=8192:44+3x33+46

fhe() { plykiln-engine fhe "$@" --threads 1; }

setup() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 50 -o shards
    for seed in 1 2; do
        plykiln-train "$ROOT/tests/engine/fhe/small.ini" --data shards --out run$seed --steps 20 \
            --batch 32 --seed $seed --threads 1 --device cpu
        plykiln-train export run$seed/last.h5 -o net$seed.safetensors
    done
    fhe keygen --net net1.safetensors --parameters $SET --keys keys
    fhe keygen --net net1.safetensors --parameters $SET --keys other-keys
    fhe encrypt --keys keys --fen "$FEN" -o query
    fhe infer --net net1.safetensors --eval-key keys/eval.key query -o reply --json >times.json
}

clear_move() {
    printf 'setoption name Search value policy\nposition fen %s\ngo nodes 1\n' "$FEN" |
        plykiln-engine --net "$FIXTURES/net1.safetensors" | awk '/^bestmove/ { print $2 }'
}

test_the_decrypted_move_is_the_clear_one() {
    fhe decrypt --keys "$FIXTURES/keys" --fen "$FEN" "$FIXTURES/reply" --json >answer
    assert_json answer ".move == \"$(clear_move)\" and (.value | fabs) <= 1"
    assert_json "$FIXTURES/times.json" '.prepare_s > 0 and .infer_s > 0'
}

test_each_run_samples_afresh_unless_it_is_seeded() {
    local sample=(fhe decrypt --keys "$FIXTURES/keys" --fen "$FEN" "$FIXTURES/reply" --temperature 10)
    for _ in {1..8}; do "${sample[@]}" --json; done >free
    (($(sort -u free | wc -l) > 1))
    assert_equal "$("${sample[@]}" --seed 5)" "$("${sample[@]}" --seed 5)"
}

test_a_client_needs_only_the_description_and_can_ask_with_the_public_key() {
    fhe describe --net "$FIXTURES/net1.safetensors" --parameters $SET -o net.json
    fhe keygen --net net.json --keys keys
    mkdir asker && cp keys/{net.json,public.key} asker
    fhe encrypt --keys asker --fen "$FEN" -o - |
        fhe infer --net "$FIXTURES/net1.safetensors" --eval-key keys/eval.key - -o - |
        fhe decrypt --keys keys --fen "$FEN" - --json >answer
    assert_json answer ".move == \"$(clear_move)\""
}

test_the_built_in_net_is_the_default_and_takes_a_free_queen() {
    local fen='rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3'
    fhe describe --json >plan
    assert_json plan '.parameters == "S14" and .resists_quantum and .range_margin > 8'
    fhe keygen --keys keys
    fhe encrypt --keys keys --fen "$fen" -o query
    (($(wc -c <query) < 1500000))
    fhe infer --eval-key keys/eval.key query -o reply
    fhe decrypt --keys keys --fen "$fen" reply --json >answer
    assert_json answer '.move == "f3h4"'
}

test_a_config_is_checked_before_it_is_trained() {
    local name levels set
    while read -r name levels set; do
        fhe describe --net "fhe-$name" --parameters "$set" --json >plan
        assert_json plan ".levels == $levels and .range_margin == null"
    done <<<$'fast 5 S13\nwide 7 S14\nsuccessors 5 S14\nchessnet 18 S15'
    sed 's/polynomial()/relu()/' "$ROOT/tests/engine/fhe/small.ini" >relu.ini
    expect_error "node 'curve' cannot run encrypted" fhe describe --net relu.ini
    expect_exit 2 fhe describe --net "$ROOT/configs/fhe-wide.ini" -o net.json
}

test_the_same_position_never_encrypts_alike() {
    fhe encrypt --keys "$FIXTURES/keys" --fen "$FEN" --out again
    (($(cmp -l again "$FIXTURES/query" | wc -l) > $(wc -c <again) * 9 / 10))
    expect_exit 2 fhe encrypt --keys "$FIXTURES/keys" --fen "$FEN" -o seeded --seed 1
}

test_files_that_do_not_belong_together_are_named() {
    cp -a "$FIXTURES"/{keys,other-keys,query,reply,net1.safetensors,net2.safetensors} .
    expect_error "reply: made with another key" fhe decrypt --keys other-keys --fen "$FEN" reply
    expect_error "another position" fhe decrypt --keys keys --fen "${FEN/ b / w }" reply
    expect_error "is a query, not a reply" fhe decrypt --keys keys --fen "$FEN" query
    expect_error "query: made with another key" \
        fhe infer --net net1.safetensors --eval-key other-keys/eval.key query -o out
    expect_error "eval.key: made for another net" \
        fhe infer --net net2.safetensors --eval-key keys/eval.key query -o out
    expect_error "is a secret key, not an evaluation key" \
        fhe infer --net net1.safetensors --eval-key keys/secret.key query -o out
    fhe keygen --net net2.safetensors --parameters $SET --keys keys2
    expect_error "query: made for another net" \
        fhe infer --net net2.safetensors --eval-key keys2/eval.key query -o out
    [[ ! -e out ]]
}

test_cut_and_damaged_files_are_named() {
    cp -a "$FIXTURES"/{keys,query,reply,net1.safetensors} .
    head -c 5000 reply >short
    expect_error "short: cut short" fhe decrypt --keys keys --fen "$FEN" short
    for file in query reply keys/eval.key keys/secret.key; do
        cp "$file" whole
        printf 'damaged!' | dd of="$file" bs=1 seek=2000 conv=notrunc status=none
        if [[ $file == query || $file == */eval.key ]]; then
            expect_error "$file: damaged" fhe infer --net net1.safetensors --eval-key keys/eval.key query -o out
        else
            expect_error "$file: damaged" fhe decrypt --keys keys --fen "$FEN" reply
        fi
        cp whole "$file"
    done
    sed -i 's/count=8/count=6/' keys/net.json
    expect_error "net.json: damaged" fhe decrypt --keys keys --fen "$FEN" reply
}

test_weak_parameters_and_finished_games_are_refused() {
    expect_error "under 128 bits" fhe keygen --net "$FIXTURES/net1.safetensors" --parameters 2048:60 --keys keys
    [[ ! -e keys ]]
    expect_error "checkmate" fhe encrypt --keys "$FIXTURES/keys" -o query \
        --fen '6k1/5ppp/8/8/8/8/8/R3K3 w - -' --moves a1a8
}

test_secret_keys_stay_private_and_are_not_replaced() {
    cp -a "$FIXTURES"/{keys,reply} .
    assert_equal "$(stat -c %a keys keys/secret.key | xargs)" "700 600"
    expect_error "--force" fhe keygen --net keys/net.json --keys keys
    chmod 644 keys/secret.key
    expect_error "chmod 600" fhe decrypt --keys keys --fen "$FEN" reply
    ln -sf "$FIXTURES/keys/secret.key" keys/secret.key
    expect_error "symbolic link" fhe decrypt --keys keys --fen "$FEN" reply
    chmod 755 keys
    expect_error "chmod 700" fhe decrypt --keys keys --fen "$FEN" reply
}

test_a_passphrase_locks_the_secret_key() {
    printf 'correct horse\r\n' >phrase
    fhe keygen --net "$FIXTURES/keys/net.json" --keys keys --passphrase-file phrase
    expect_error "locked with a passphrase" fhe encrypt --keys keys --fen "$FEN" -o query
    expect_error "passphrase is wrong" fhe encrypt --keys keys --fen "$FEN" -o query --passphrase-file - <<<horse
    fhe encrypt --keys keys --fen "$FEN" -o query --passphrase-file - <<<'correct horse'
    fhe infer --net "$FIXTURES/net1.safetensors" --eval-key keys/eval.key query -o reply
    fhe decrypt --keys keys --fen "$FEN" reply --passphrase-file phrase --json >answer
    assert_json answer ".move == \"$(clear_move)\""
}

# A throwaway key, kept so that every later build must read files of this version. `keys` has it
# locked and `plain` unlocked, beside a description with a checksum.
copy_version_1() {
    cp -r "$ROOT/tests/engine/fhe/version-1/." .
    chmod -R go= keys plain
    POSITION=(--fen '4k3/8/8/8/8/8/4P3/4K3 w - -')
}

test_files_of_version_1_still_open() {
    copy_version_1
    local file
    mkdir asker && cp keys/{net.json,public.key} asker
    fhe encrypt --keys asker "${POSITION[@]}" -o public-query
    for file in query public-query; do
        fhe infer --net net.safetensors --eval-key keys/eval.key $file -o $file-reply
    done
    for file in reply query-reply public-query-reply; do
        fhe decrypt --keys plain "${POSITION[@]}" $file --json >answer
        assert_json answer '.move == "e2e4"'
    done
    fhe decrypt --keys keys "${POSITION[@]}" reply --passphrase-file - --json <<<'version one' >answer
    assert_json answer '.move == "e2e4"'
}

# A key file lists no keys, so a change to the plan's rotations or levels is a change of format.
test_a_net_needs_the_keys_that_it_did_in_version_1() {
    fhe describe --net "$ROOT/tests/engine/fhe/small.ini" --parameters $SET --json >plan
    assert_json plan '[.levels, .rotations, .eval_key_bytes, .reply_bytes] == [3, 11, 7791092, 90229]'
}

test_files_of_a_newer_version_are_refused() {
    copy_version_1
    local infer=(fhe infer --net net.safetensors --eval-key keys/eval.key query -o out)
    local decrypt=(fhe decrypt --keys plain "${POSITION[@]}" reply)
    refused() {
        printf '\2' | dd of="$1" bs=1 seek=8 conv=notrunc status=none
        expect_error "$1: has format version 2" "${@:2}"
    }
    refused query "${infer[@]}"
    refused keys/eval.key "${infer[@]}"
    refused reply "${decrypt[@]}"
    refused plain/secret.key "${decrypt[@]}"
    rm keys/secret.key
    refused keys/public.key fhe encrypt --keys keys "${POSITION[@]}" -o out
    sed -i 's/"format_version": 1/"format_version": 2/' plain/net.json
    expect_error "net.json: format version 2 is newer" "${decrypt[@]}"
}

run_tests
