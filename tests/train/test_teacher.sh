#!/usr/bin/env bash
# Learning from another net's policy.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

setup() { make_shards shards 40; }

TRAIN+=(--set 'head.policy.target=visits played')

# What --teacher wrote is checked against the teacher itself in test_teacher.c.
test_a_teacher_changes_the_targets_but_not_the_validation() {
    "${TRAIN[@]}" --out plain --steps 2 --set train.lr=1e-12
    "${TRAIN[@]}" --out taught --steps 2 --set train.lr=1e-12 --teacher human
    [[ $(column plain train .loss_policy) != "$(column taught train .loss_policy)" ]]
    assert_equal "$(column taught train .loss_value)" "$(column plain train .loss_value)"
    jq -en "$(column plain validation .val_loss)[-1] - $(column taught validation .val_loss)[-1] |
        fabs < 1e-5"
}

test_a_taught_run_resumes_exactly_with_any_loader_threads() {
    TRAIN+=(--teacher human --steps 6 --set train.keep_every=3)
    "${TRAIN[@]}" --out whole
    cp -r whole resumed
    rm resumed/checkpoints/step-*6.h5 resumed/best.h5
    cp resumed/checkpoints/step-*3.h5 resumed/last.h5
    "${TRAIN[@]}" --out resumed --loader-threads 3 2>log
    assert_contains log "at step 3"
    assert_same_net whole/last.h5 resumed/last.h5
}

test_a_run_keeps_its_teacher() {
    "${TRAIN[@]}" --out taught --steps 1 --teacher human
    expect_error "the teacher changed" "${TRAIN[@]}" --out taught --steps 1
    expect_error "the teacher changed" "${TRAIN[@]}" --out taught --steps 1 --teacher resnet
    "${TRAIN[@]}" --out plain --steps 1
    expect_error "the run had none" "${TRAIN[@]}" --out plain --steps 1 --teacher human
}

test_a_teacher_that_cannot_teach_is_refused() {
    expect_error "has no policy head" "${TRAIN[@]}" --out run --teacher nnue
    expect_error "absent.h5" "${TRAIN[@]}" --out run --teacher absent.h5
    local target
    for target in played "played visits" visits; do
        expect_exit 2 "${TRAIN[@]}" --out run --teacher human --set "head.policy.target=$target"
        assert_contains stderr "head.policy.target=visits played"
    done
    [[ ! -e run ]]
}

run_tests
