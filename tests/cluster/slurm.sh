# shellcheck shell=bash
# A SLURM of one node, with its key, state and logs in the current folder. Its spool is among the
# fixtures, because a socket's path must be short.

# slurm_start: it stops when the calling shell exits, with whatever else DAEMONS names by then.
slurm_start() {
    mkdir -p slurm/state
    export SLURM_CONF=$PWD/slurm/slurm.conf
    # The node claims more than it has, so that the scripts' own requests fit.
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$PWD/slurm/munge.socket,cred_expire=30
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$(mktemp -d "$FIXTURES/XXX")
SlurmctldPidFile=$PWD/slurm/slurmctld.pid
SlurmdPidFile=$PWD/slurm/slurmd.pid
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MessageTimeout=60
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost CPUs=32 RealMemory=16000 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
END
    touch slurm/gpu{0..3}
    echo "Name=gpu File=$PWD/slurm/gpu[0-3]" >slurm/gres.conf
    (umask 077 && head -c 128 /dev/urandom >slurm/munge.key)
    munged --foreground --force --key-file "$PWD/slurm/munge.key" --socket "$PWD/slurm/munge.socket" \
        --pid-file "$PWD/slurm/munged.pid" --seed-file "$PWD/slurm/munge.seed" >slurm/munged.log 2>&1 &
    DAEMONS=($!)
    trap slurm_stop EXIT
    wait_for test -S slurm/munge.socket
    slurmctld -D >slurm/slurmctld.log 2>&1 &
    DAEMONS+=($!)
    slurmd -D >slurm/slurmd.log 2>&1 &
    DAEMONS+=($!)
    slurm_wait node_is_idle
}

slurm_stop() {
    (($? == 0)) || tail -n 8 slurm/slurm*.log slurm-*.out
    timeout 10 scancel --me --full --signal KILL 2>/dev/null || true
    kill "${DAEMONS[@]}" 2>/dev/null || true
    wait
}

# slurm_wait COMMAND...: until it succeeds, for at most three minutes.
slurm_wait() {
    local deadline=$((SECONDS + 180))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 1
    done
}

node_is_idle() { [[ $(sinfo --noheader --format %t) == idle ]]; }
job_shows() { [[ $(scontrol show job "$1") == *$2* ]]; }
job_has_ended() { [[ -z $(squeue --noheader --job "$1") ]]; }
