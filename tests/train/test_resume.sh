#!/usr/bin/env bash
# A run survives signals, kills, damage and a full disk, and ends as if nothing had happened.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

# Two data sets that each wrap around, batch norm, an average and validation: all that has state.
TRAIN+=(--data ../fixtures/few:0.5 --steps 300 --batch 8 --set train.average=0.9
    --set train.validate_every=40 --set train.log_every=1)
REFERENCE=../fixtures/reference

setup() {
    make_shards shards 12
    make_shards few 4
    "${TRAIN[@]}" --out reference
}

assert_same_as_reference() {
    assert_same_net run/last.h5 $REFERENCE/last.h5
    assert_same_net run/best.h5 $REFERENCE/best.h5
    local figures='[.step, .kind, .loss, .grad_norm, .val_loss]'
    cmp <(jq -c "$figures" run/metrics.jsonl) <(jq -c "$figures" $REFERENCE/metrics.jsonl)
    figures='del(.samples_per_s, .elapsed_s)'
    cmp <(jq "$figures" run/summary.json) <(jq "$figures" $REFERENCE/summary.json)
    assert_equal "$(find run -name '*.tmp')" "" "temporary files"
}

# Starts an endless run, and returns once it is taking steps.
start_endless() {
    local before=0
    [[ ! -e run/metrics.jsonl ]] || before=$(wc -l <run/metrics.jsonl)
    env --default-signal=HUP "${TRAIN[@]}" --steps 1000000000 --out run --json "$@" >out.json &
    JOB=$!
    trap 'kill -KILL "$JOB" 2>/dev/null || true' EXIT
    wait_for has_lines run/metrics.jsonl $((before + 2))
}

test_each_signal_saves_the_step_that_it_finishes() {
    local signal status want steady=(--set train.schedule=constant --set train.warmup=0 --set train.validate_positions=0)
    for signal in TERM INT HUP USR1; do
        start_endless "${steady[@]}"
        kill -$signal "$JOB"
        status=0 want=$((128 + $(kill -l $signal)))
        wait "$JOB" 2>/dev/null || status=$?
        [[ $signal != USR1 ]] || want=0
        assert_equal $status $want "the exit status after SIG$signal"
        assert_json out.json ".ended_by == \"signal\" and (.finished | not) and .steps == $(step_of run/last.h5)"
        assert_json out.json ".steps == $(column run train .step | jq max)"
    done
    "${TRAIN[@]}" "${steady[@]}" --steps "$(step_of run/last.h5)" --out unbroken
    assert_same_net run/last.h5 unbroken/last.h5
}

test_a_hangup_stays_ignored_under_nohup() {
    TRAIN=(nohup "${TRAIN[@]}")
    start_endless
    kill -HUP "$JOB"
    wait_for has_lines run/metrics.jsonl $(($(wc -l <run/metrics.jsonl) + 20))
    kill -USR1 "$JOB"
    wait "$JOB"
}

# A run that reaches its end is checked and begun again, until 50 kills have hit one under way.
test_fifty_kills_among_other_signals_change_nothing() {
    local kills=0 round=0 signals=(KILL KILL KILL KILL KILL KILL TERM USR1) status
    RANDOM=${SEED:-1}
    while ((kills < 50)); do
        ((++round < 2000)) || fail "only $kills kills found a running job"
        "${TRAIN[@]}" --out run --set train.checkpoint_every=3 --set train.keep_last=1 >/dev/null 2>log &
        # Counted from its first words, so that the kills fall in the run on a slow machine too.
        wait_for grep -q -e '^training' -e 'already' -e 'error' log
        sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
        kill "-${signals[RANDOM % ${#signals[@]}]}" $! 2>/dev/null || true
        status=0
        wait $! 2>/dev/null || status=$?
        ((status == 0 || status == 137 || status == 143)) || fail "exit $status: $(cat log)"
        assert_lacks log damaged
        rm log
        if ((status == 137)); then
            kills=$((kills + 1))
        elif jq -e .finished run/summary.json >/dev/null; then
            assert_same_as_reference
            rm -r run
        fi
    done
    "${TRAIN[@]}" --out run
    assert_same_as_reference
}

test_a_damaged_checkpoint_falls_back_to_the_one_before() {
    "${TRAIN[@]}" --out run --set train.checkpoint_every=10
    damage run/last.h5
    expect_exit 0 "${TRAIN[@]}" --out run --set train.checkpoint_every=10
    assert_same_as_reference
    damage run/last.h5
    : >run/checkpoints/step-000000300.h5
    expect_exit 0 "${TRAIN[@]}" --out run
    assert_contains stderr "warning: run/last.h5: the checkpoint is damaged"
    assert_contains stderr "resuming from run/checkpoints/step-000000290.h5"
    assert_same_as_reference
}

test_a_run_with_no_whole_checkpoint_is_not_overwritten() {
    cp -r $REFERENCE run
    local file
    for file in run/*.h5 run/checkpoints/*; do damage "$file"; done
    expect_error "every checkpoint is damaged" "${TRAIN[@]}" --out run
    rm -r run/*.h5 run/checkpoints
    expect_error "no checkpoint" "${TRAIN[@]}" --out run
    cmp run/metrics.jsonl $REFERENCE/metrics.jsonl
}

test_files_that_no_run_wrote_are_not_overwritten() {
    local name
    for name in summary.json resolved.ini provenance.json; do
        mkdir "$name-dir"
        echo mine >"$name-dir/$name"
        expect_error "a $name" "${TRAIN[@]}" --out "$name-dir"
        assert_equal "$(cat "$name-dir"/*)" mine
    done
    "${TRAIN[@]}" --out summary.json-dir --steps 1 --force
}

# limited KIB COMMAND...: no file may grow past that size.
limited() { (ulimit -f "$1" && shift && exec "$@"); }

test_writes_that_fail_leave_a_run_that_resumes() {
    local kib
    # These fail in the provenance, the first checkpoint, and a later one, which holds moments too.
    for kib in 1 8 40; do
        expect_error "cannot write" limited $kib "${TRAIN[@]}" --out run
    done
    # This one fails in the events, after some checkpoints.
    expect_error "cannot write" limited $(($(stat -c %s $REFERENCE/last.h5) / 1024 + 2)) "${TRAIN[@]}" --out run
    (($(step_of run/last.h5) > 0))
    "${TRAIN[@]}" --out run
    assert_same_as_reference
}

test_changes_are_named_and_refused() {
    cp -r $REFERENCE run
    expect_error "train.lr was 0.01 and is now 0.5" "${TRAIN[@]}" --out run --set train.lr=0.5
    expect_error "define.width was 16 and is now 8" "${TRAIN[@]}" --out run --set define.width=8
    expect_error "train.seed" "${TRAIN[@]}" --out run --seed 2
    expect_error "--extend" "${TRAIN[@]}" --out run --steps 301
    expect_error "already at step 300" "${TRAIN[@]}" --out run --steps 200 --extend
    expect_error "had 2 --data and now has 3" "${TRAIN[@]}" --out run --data "$SHARDS"
    expect_error "the share of" "${TRAIN[@]/%few:0.5/few:2}" --out run
    expect_error "shards is not the data set" "${TRAIN[@]/%few:0.5/shards:0.5}" --out run
    expect_error "--val-data" "${TRAIN[@]}" --out run --val-data "$SHARDS"
    diff -r run $REFERENCE
}

test_a_finished_run_stays_unless_extended_or_forced() {
    cp -r $REFERENCE run
    cp -r ../fixtures/few moved
    expect_exit 0 "${TRAIN[@]/#..\/fixtures\/few/moved}" --out run
    assert_contains stderr "already finished"
    diff -r run $REFERENCE
    "${TRAIN[@]}" --out run --steps 305 --extend
    assert_equal "$(column run train .step | jq -c '[length, max]')" "[305,305]"
    echo mine >run/notes.txt
    "${TRAIN[@]}" --out run --steps 2 --force
    assert_equal "$(column run train .step) $(cat run/notes.txt)" "[1,2] mine"
    assert_equal "$(cd run/checkpoints && echo *)" "step-000000000.h5 step-000000002.h5"
}

test_two_jobs_cannot_share_a_folder() {
    start_endless
    expect_error "another process is using" "${TRAIN[@]}" --out run --force
    [[ -e run/first.h5 ]]
}

test_checkpoints_come_by_step_and_by_time() {
    local short=(--steps 20 --set train.validate_positions=0 --set train.keep_last=2)
    "${TRAIN[@]}" "${short[@]}" --out a --set train.checkpoint_every=3 --set train.keep_every=8
    assert_equal "$(cd a/checkpoints && echo *)" "$(echo step-0000000{00,08,16,18,20}.h5)"
    "${TRAIN[@]}" "${short[@]}" --out b --set train.checkpoint_seconds=0.000001
    assert_equal "$(cd b/checkpoints && echo *)" "$(echo step-0000000{19,20}.h5)"
}

test_max_time_stops_and_the_same_command_carries_on() {
    local step
    for step in 1 2; do
        "${TRAIN[@]}" --out run --max-time 0.000001 --json >out.json
        assert_json out.json ".steps == $step and .ended_by == \"max_time\" and (.finished | not)"
    done
    "${TRAIN[@]}" --out run
    assert_same_as_reference
    assert_json run/provenance.json '[.starts[].step] == [0, 1, 2]'
}

test_two_threads_resume_exactly_too() {
    local config
    for config in resnet-6x64 transformer-4x128; do
        use_shards "$SHARDS" "$ROOT/configs/$config.ini"
        TRAIN+=(--threads 2 --steps 3 --batch 16 --set train.validate_positions=0)
        "${TRAIN[@]}" --out "$config-whole"
        "${TRAIN[@]}" --out "$config" --max-time 0.000001
        "${TRAIN[@]}" --out "$config"
        assert_same_net "$config/last.h5" "$config-whole/last.h5"
    done
}

# srun and scontrol are stubs, so this checks the script's logic and not SLURM's part.
test_the_slurm_job_requeues_until_the_run_has_finished() {
    mkdir slurm
    # shellcheck disable=SC2016 # The stubs expand these.
    {
        printf '%s\n' '#!/bin/bash' 'while [[ $1 == -* ]]; do shift; done' 'exec "$@"' >slurm/srun
        printf '%s\n' '#!/bin/bash' 'echo "$*" >>requeued' >slurm/scontrol
    }
    chmod +x slurm/*
    local job=(env "PATH=$PWD/slurm:$PATH" SLURM_JOB_ID=7 "$ROOT/scripts/train.sbatch"
        "${TRAIN[@]:1}" --out run --steps 2 --max-time 0.000001)
    "${job[@]}"
    expect_error "train.lr" "${job[@]}" --set train.lr=1
    SLURM_RESTART_COUNT=1 "${job[@]}" --force
    assert_equal "$(cat requeued) $(step_of run/last.h5)" "requeue 7 2"
    "${job[@]}" --force
    assert_equal "$(step_of run/last.h5)" 1 "the step after a first start with --force"
}

run_tests
