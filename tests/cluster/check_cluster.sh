#!/usr/bin/env bash
# `make check-cluster`, which runs this in network, mount and host-name namespaces of its own.
# shellcheck source=tests/train/common.sh
source "$(dirname "$0")/../train/common.sh"
# shellcheck source=tests/cluster/slurm.sh
source "$ROOT/tests/cluster/slurm.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
use_shards "$SHARDS" "$ROOT/tests/train/plain.ini"

setup() {
    [[ -z $(ip -oneline link show up) ]] || fail "run this through make check-cluster"
    hostname localhost
    mkdir -p /run/netns && mount -t tmpfs tmpfs /run/netns
    ip link set lo up
    # The resolver gives no IPv4 address to a host that has only the loopback one.
    ip link add spare type veth peer name spare-peer
    ip address add 10.99.1.1/24 dev spare
    ip link set spare up && ip link set spare-peer up
    make_shards shards 12
}

# The run is endless until it has been requeued, and then has ten steps to go.
make_endless_trainer() {
    mkdir bin
    cat >bin/plykiln-train <<END
#!/bin/bash
exec '$(command -v plykiln-train)' "\$@" --steps "\$(<steps)" \${SLURM_RESTART_COUNT:+--extend}
END
    chmod +x bin/plykiln-train
    echo 1000000000 >steps
}

test_the_training_job_is_requeued_at_its_time_limit_and_finishes() {
    slurm_start
    make_endless_trainer
    local job stopped_at
    job=$(PLYKILN_BIN=$PWD/bin sbatch --parsable --ntasks-per-node 2 "$ROOT/scripts/train.sbatch" \
        "${TRAIN[@]:1}" --out run --force)
    slurm_wait has_lines run/metrics.jsonl 1
    scontrol update job "$job" TimeLimit=5
    slurm_wait job_shows "$job" 'JobState=PENDING*Restarts=1'
    stopped_at=$(step_of run/last.h5)
    echo $((stopped_at + 10)) >steps
    scontrol update job "$job" TimeLimit=60 StartTime=now
    slurm_wait job_has_ended "$job"
    job_shows "$job" 'JobState=COMPLETED*Restarts=1'
    assert_equal "$(step_of run/last.h5)" $((stopped_at + 10))
    assert_json run/provenance.json '[.starts[].hardware.ranks] == [2, 2]'
    assert_contains "slurm-$job.out" '"finished": true'
}

test_the_array_job_converts_months_and_merges_them() {
    slurm_start
    mkfifo port
    python3 "$ROOT/tests/pgn2bin/support/month_server.py" "$ROOT/data/sample.pgn.zst" >port 2>requests &
    DAEMONS+=($!)
    LICHESS_URL=http://127.0.0.1:$(head -n 1 port)
    export LICHESS_URL no_proxy=127.0.0.1 MONTHS='2025-01 2025-02' OUT=$PWD/out PLYKILN_SCRIPTS=$ROOT/scripts
    local job games
    job=$(sbatch --parsable --array=0-1%2 "$ROOT/scripts/lichess-months.sbatch" --min-elo 2000)
    job=$(sbatch --parsable --dependency="afterok:$job" "$ROOT/scripts/lichess-months.sbatch" --json)
    slurm_wait job_has_ended "$job"
    job_shows "$job" JobState=COMPLETED
    games=$(plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --min-elo 2000 --json -o local | jq .games_kept)
    grep '^{' "slurm-$job.out" >merged.json
    assert_json merged.json ".games_kept == 2 * $games and $games > 0"
    plykiln-pgn2bin verify out/all
}

# Two hosts, named by their addresses, with one cable between them. `remote` stands in for ssh.
make_hosts() {
    local host
    ip link add cable1 type veth peer name cable2
    for host in 1 2; do
        ip netns add 10.99.0.$host
        ip link set cable$host netns 10.99.0.$host
        ip -netns 10.99.0.$host address add 10.99.0.$host/24 dev cable$host
        ip -netns 10.99.0.$host link set cable$host up
        ip -netns 10.99.0.$host link set lo up
    done
    cat >remote <<'END'
#!/bin/bash
exec ip netns exec "$1" unshare --uts bash -c "hostname host${1##*.}; ${*:2}"
END
    chmod +x remote
}

test_two_ranks_train_across_two_network_namespaces() {
    make_hosts
    "${TRAIN[@]}" --out one
    ./remote 10.99.0.1 mpirun --mca plm_rsh_agent "$PWD/remote" --bind-to none -np 2 \
        --host 10.99.0.1,10.99.0.2 "${TRAIN[@]@Q}" --out two --json >out.json
    assert_close_runs one two
    assert_json two/provenance.json '.starts[0].hardware.ranks == 2'
    # Each step's gradients crossed the cable.
    ip -netns 10.99.0.2 -json -stats link show cable2 >cable.json
    assert_json cable.json ".[0].stats64.tx.bytes > 4 * $(step_of two/last.h5) * \
        $(plykiln-train info two/last.h5 --json | jq .parameters)"
}

run_tests
