#!/usr/bin/env bash
# The programs themselves with --device cuda, on the host build of the back end.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
export PLYKILN_CUDA_LIBRARY=$ROOT/build/release/libplykiln-cuda-host.so

setup() { plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 30 --val-fraction 0.2 -o shards; }

# Without batch norm, whose statistics are each rank's own.
write_config() { grep -v batchnorm "$ROOT/tests/model/tiny.ini" | sed 's/add(norm1/add(conv1/' >net.ini; }

TRAIN=(plykiln-train net.ini --steps 6 --batch 8 --threads 1 --json --set train.log_every=1
    --set train.validate_positions=16 --set train.precision=fp32)

# assert_same_course RUN RUN: every step's loss and gradient norm, and the validation loss, agree.
assert_same_course() {
    local run
    for run in "$1" "$2"; do
        jq --slurp '[.[] | .loss, .grad_norm, .val_loss | numbers]' "$run/metrics.jsonl"
    done | jq --slurp transpose >pairs
    assert_json pairs 'length > 12 and all(.[0] / .[1] - 1 | fabs < 1e-3)'
}

test_training_follows_the_cpu_step_by_step() {
    cp "$ROOT/tests/model/tiny.ini" net.ini
    "${TRAIN[@]}" --data "$FIXTURES/shards" --device cpu --out cpu
    expect_exit 0 "${TRAIN[@]}" --data "$FIXTURES/shards" --device cuda --out cuda
    assert_contains stderr "emulator, fp32"
    assert_same_course cpu cuda
}

test_two_ranks_match_one_through_nccl() {
    need_program mpirun
    [[ -f $ROOT/bin/libplykiln-mpi.so ]] || skip "built without MPI"
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    local ranks=(mpirun --oversubscribe --bind-to none --mca btl 'self,vader' -n 2)
    write_config
    "${TRAIN[@]}" --data "$FIXTURES/shards" --device cuda --out one
    PLYKILN_STANDIN_DEVICES=2 "${ranks[@]}" "${TRAIN[@]}" --data "$FIXTURES/shards" --device cuda --out two
    assert_same_course one two
    PLYKILN_STANDIN_DEVICES=1 expect_exit 1 "${ranks[@]}" "${TRAIN[@]}" --data "$FIXTURES/shards" --device cuda --out shared
    assert_contains stderr "GPU"
}

test_a_net_too_large_for_the_card_is_refused() {
    PLYKILN_STANDIN_MEMORY_MIB=64 expect_error "but the GPU has" \
        plykiln-train "$ROOT/configs/resnet-6x64.ini" --data "$FIXTURES/shards" --device cuda --out run
}

test_batched_searches_agree_with_the_cpu() {
    cp "$ROOT/tests/model/tiny.ini" net.ini
    "${TRAIN[@]}" --data "$FIXTURES/shards" --device cpu --out run
    plykiln-train export run/last.h5 -o net.safetensors
    local search device engine=(timeout 300 plykiln-engine --net net.safetensors --option Hash=4)
    printf '%s\n' "position fen r3n1k1/5ppp/8/8/8/8/4R3/4R1K1 w - -" "go nodes 400" \
        "position startpos moves e2e4" "go nodes 40" >input
    for search in puct beam; do
        for device in cpu cuda; do
            "${engine[@]}" --option Search=$search --option Device=$device <input >$device
            assert_lacks $device "info string"
            grep -B 1 ^bestmove $device | grep -oE 'score [a-z]+ -?[0-9]+|bestmove [^ ]+' >$device.ends
        done
        assert_equal "$(head -n 2 cuda.ends | xargs)" "score mate 2 bestmove e2e8" $search
        paste cpu.ends cuda.ends | awk 'NR == 3 { near = ($3 - $6) ^ 2 <= 25 } END { exit !near }' ||
            fail "$search scores differ: $(paste cpu.ends cuda.ends)"
    done
    PLYKILN_STANDIN_DEVICES=0 "${engine[@]}" --option Device=cuda <input >no-gpu
    assert_contains no-gpu "info string error"
}

run_tests
