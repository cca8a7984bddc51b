#!/usr/bin/env bash
# import, and export for lc0. tests/train/test_lc0.c checks what the nets compute.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

NET=$ROOT/tests/train/lc0/se.pb.gz

setup() {
    make_shards shards 30
    plykiln-train import "$NET" -o se.safetensors
}

test_an_imported_net_plays_teaches_and_fine_tunes() {
    local net=$FIXTURES/se.safetensors
    expect_exit 0 plykiln-eval match "$net" "$net" --games 2 --nodes 4 --threads 1 --json
    assert_json stdout '.wins + .draws + .losses == 2'
    "${TRAIN[@]}" --teacher "$net" --set 'head.policy.target=visits played' --steps 2 --out student
    use_shards "$SHARDS" "$net"
    "${TRAIN[@]}" --init-from "$net" --steps 2 --batch 8 --out tuned
    expect_exit 0 plykiln-train export tuned/last.h5 -o tuned.pb.gz --json
    assert_json stdout '.name == "lc0-2x8" and .step == 2'
}

test_the_file_may_be_unpacked_or_piped() {
    zcat "$NET" | plykiln-train import - -o - | cmp - "$FIXTURES/se.safetensors"
    plykiln-train export "$FIXTURES/se.safetensors" --format lc0 -o - | plykiln-train import - -o again.safetensors
}

test_a_broken_file_is_named_and_nothing_is_written() {
    head -c 9000 "$NET" >cut.pb.gz
    expect_error 'cut.pb.gz: it is cut short' plykiln-train import cut.pb.gz -o net.safetensors
    zcat "$NET" >whole.pb && head -c 9000 whole.pb >cut.pb
    expect_error 'cut.pb: its protobuf is damaged or cut short' plykiln-train import cut.pb -o net.safetensors
    cp "$NET" damaged.pb.gz && damage damaged.pb.gz
    expect_error 'damaged.pb.gz: it is damaged' plykiln-train import damaged.pb.gz -o net.safetensors
    expect_error "not one of lc0's" plykiln-train import "$TINY" -o net.safetensors
    [[ ! -e net.safetensors ]] || fail "a net was written"
}

test_export_refuses_what_lc0_cannot_run_and_names_that_mislead() {
    expect_error 'lc0 runs only nets built like' plykiln-train export resnet -o net.pb.gz
    expect_exit 2 plykiln-train export resnet --format onnx -o net.pb.gz
    expect_exit 2 plykiln-train export resnet --format leela -o net.bin
    [[ ! -e net.pb.gz && ! -e net.bin ]] || fail "a net was written"
}

test_an_lc0_file_given_as_a_net_says_to_import_it() {
    expect_error 'plykiln-train import' plykiln-eval accuracy "$NET" --data "$SHARDS"
    expect_error 'plykiln-train import' plykiln-train info "$NET"
}

run_tests
