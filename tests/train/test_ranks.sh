#!/usr/bin/env bash
# Data parallelism under mpirun, on this machine's shared memory alone.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/common.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
MPIRUN=(mpirun --oversubscribe --bind-to none --mca pml ob1 --mca btl "self,vader"
    --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1)
use_shards "$SHARDS" "$ROOT/tests/train/plain.ini"
TRAIN+=(--data ../fixtures/few:0.5)

setup() {
    need_program mpirun
    [[ -e $(dirname "$(command -v plykiln-train)")/libplykiln-mpi.so ]] || skip "built without MPI"
    make_shards shards 12
    make_shards few 4
    "${TRAIN[@]}" --out one
}

# Starts two ranks on an endless run. Sets JOB to mpirun's process and RANK_1 to the second rank's.
start_endless() {
    # shellcheck disable=SC2016 # The rank's own shell expands these.
    "${MPIRUN[@]}" -np 2 sh -c 'echo $$ >"pid-$OMPI_COMM_WORLD_RANK"; exec "$@"' sh \
        "${TRAIN[@]}" --steps 1000000000 --out run --json "$@" >out.json 2>log &
    JOB=$!
    trap 'kill "$JOB" 2>/dev/null || true' EXIT
    wait_for has_lines run/metrics.jsonl 1
    RANK_1=$(cat pid-1)
}

test_two_ranks_match_one_at_the_same_whole_batch() {
    "${MPIRUN[@]}" -np 2 "${TRAIN[@]}" --out run --set train.accumulate=2 --json >out.json
    assert_close_runs run "$FIXTURES/one"
    assert_equal "$(jq -c '[.steps, .samples]' out.json)" "[12,288]"
    assert_json run/provenance.json '.starts[0].hardware.ranks == 2'
}

test_a_run_resumes_with_other_numbers_of_ranks() {
    "${TRAIN[@]}" --out run --max-time 0.000001
    "${MPIRUN[@]}" -np 3 "${TRAIN[@]}" --out run --max-time 0.000001
    "${TRAIN[@]}" --out run
    assert_close_runs run "$FIXTURES/one"
    assert_json run/provenance.json '[.starts[].hardware.ranks] == [1, 3, 1]'
}

test_two_ranks_with_batch_norm_resume_exactly_and_train_like_two_passes() {
    use_shards "$SHARDS"
    TRAIN+=(--steps 6)
    "${MPIRUN[@]}" -np 2 "${TRAIN[@]}" --out whole
    "${MPIRUN[@]}" -np 2 "${TRAIN[@]}" --out run --max-time 0.000001
    "${MPIRUN[@]}" -np 2 "${TRAIN[@]}" --out run
    assert_same_net run/last.h5 whole/last.h5
    "${TRAIN[@]}" --out passes --set train.accumulate=2
    assert_close_runs run passes
}

test_mpirun_passes_on_sigusr1() {
    start_endless
    kill -USR1 "$JOB"
    wait "$JOB"
    assert_json out.json '.ended_by == "signal"'
}

test_a_signal_to_one_rank_stops_all_after_saving() {
    start_endless
    kill -TERM "$RANK_1"
    ! wait "$JOB" || fail "the job succeeded"
    assert_json out.json ".ended_by == \"signal\" and .steps == $(step_of run/last.h5)"
}

test_a_dead_rank_ends_the_job() {
    start_endless
    kill -KILL "$RANK_1"
    ! wait "$JOB" || fail "the job succeeded"
    step_of run/last.h5
}

test_a_stuck_rank_ends_the_job() {
    start_endless --stall-timeout 3
    kill -STOP "$RANK_1"
    ! wait "$JOB" || fail "the job succeeded"
    assert_contains log "no progress for"
}

test_one_ranks_failure_is_reported_once() {
    expect_error "rank 1: the config differs" "${MPIRUN[@]}" -np 1 "${TRAIN[@]}" --out run : \
        -np 1 "${TRAIN[@]}" --out run --seed 9
}

test_without_the_plugin_one_rank_works_and_several_are_refused() {
    cp "$(command -v plykiln-train)" .
    TRAIN[0]=./plykiln-train
    "${TRAIN[@]}" --out run --steps 1
    OMPI_COMM_WORLD_SIZE=2 expect_error "built without MPI" "${TRAIN[@]}" --out other
}

run_tests
