# shellcheck shell=bash
# What the end-to-end tests of plykiln-train share.
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/harness.sh"

TINY=$ROOT/tests/model/tiny.ini
# Made by each setup. Tests run in folders beside the fixtures.
SHARDS=../fixtures/shards

# make_shards DIR GAMES
make_shards() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games "$2" --val-fraction 0.4 -o "$1"
}

# Sets TRAIN to a short, cheap run's command, which lacks only --out.
use_shards() {
    # shellcheck disable=SC2034 # The tests use it.
    TRAIN=(plykiln-train "${2:-$TINY}" --data "$1" --device cpu --threads 1
        --set train.validate_positions=64 --set train.shuffle_pool=1000)
}
use_shards "$SHARDS"

# assert_same_net CHECKPOINT CHECKPOINT: every weight is the same, bit for bit.
assert_same_net() {
    plykiln-train export "$1" -o a.safetensors --force >/dev/null
    plykiln-train export "$2" -o b.safetensors --force >/dev/null
    # The headers hold the configs, which may differ in how often they save.
    cmp <(tail -c "+$(($(od -An -tu8 -N8 a.safetensors) + 9))" a.safetensors) \
        <(tail -c "+$(($(od -An -tu8 -N8 b.safetensors) + 9))" b.safetensors) ||
        fail "$1 and $2 hold different weights"
}

# damage FILE: changes some bytes in the middle.
damage() {
    printf 'damaged!' | dd of="$1" bs=1 seek=$(($(stat -c %s "$1") / 2)) conv=notrunc status=none
}

# column RUN KIND KEY: that key of the metrics, as a JSON array.
column() {
    # Where there is none it gives a text that equals no other, since `set -e` misses substitutions.
    jq -ces "map(select(.kind == \"$2\") | $3) | select(length > 0)" "$1/metrics.jsonl" ||
        echo "no $2 lines in $1"
}

# wait_for COMMAND...: until it succeeds, for at most two minutes.
wait_for() {
    local deadline=$((SECONDS + 120))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.02
    done
}

# assert_close_runs RUN RUN: the same losses and gradients at every step, to rounding.
assert_close_runs() {
    jq -en --argjson a "$(column "$1" train '.loss, .grad_norm')" \
        --argjson b "$(column "$2" train '.loss, .grad_norm')" \
        '($a | length) == ($b | length) and
         ([range($a | length) | $a[.] / $b[.] - 1 | fabs] | max | . != null and . < 2e-5)' >/dev/null ||
        fail "$1 and $2 differ: $(column "$1" train .loss) $(column "$2" train .loss)"
}

step_of() { plykiln-train info "$1" --json | jq .step; }
has_lines() { (($(wc -l <"$1") >= $2)); }
