# shellcheck shell=bash disable=SC2154
# Runs gpu-check's commands within its time limit, and records what became of each check.

readonly OUT_OF_TIME=124

output_of() { echo "$out/logs/${1// /-}.out"; }
errors_of() { echo "$out/logs/${1// /-}.err"; }
last_words() { cat "$(output_of "$1")" "$(errors_of "$1")" | grep -a . | tail -n 1 | cut -c 1-300 || true; }

stop_jobs() {
    local job
    for job in $(jobs -pr); do kill "$job" 2>/dev/null || true; done
}

# attempt NAME SECONDS COMMAND...: keeps the command's output under that name, and returns its status.
attempt() {
    local name=$1 allowed_s=$2 left_s=$((limit_s - SECONDS)) status=0
    shift 2
    if $rehearse || ((allowed_s > left_s)); then allowed_s=$left_s; fi
    : >"$(output_of "$name")"
    if ((allowed_s <= 0)); then
        echo "no time was left" >"$(errors_of "$name")"
        return $OUT_OF_TIME
    fi
    printf 'gpu-check: %3ds  %s\n' $SECONDS "$name" >&2
    timeout --kill-after 5 "$allowed_s" "$@" >"$(output_of "$name")" 2>"$(errors_of "$name")" </dev/null &
    # timeout leaves our process group, so Ctrl-C has to be passed on.
    trap 'stop_jobs; exit 130' INT TERM
    wait $! || status=$?
    ((status != OUT_OF_TIME)) || echo "unfinished after $allowed_s s" >>"$(errors_of "$name")"
    return $status
}

# record STAGE NAME passed|failed|skipped DETAIL
record() {
    jq --null-input --compact-output '$ARGS.positional as [$stage, $name, $status, $detail]
        | {$stage, $name, $status, $detail}' --args "$@" >>"$scratch/checks"
}

# judge STAGE NAME FILTER ATTEMPT...: the filter gets the attempts' JSON as an array, and gives an object
# with `ok`, `detail` and whatever else the report should keep.
judge() {
    local stage=$1 name=$2 filter=$3 files=() each
    for each in "${@:4}"; do files+=("$(output_of "$each")"); done
    jq --slurp --compact-output --arg stage "$stage" --arg name "$name" "
        def rounded: if . == null then . else . * 10000 | round / 10000 end;
        ($filter) | {\$stage, \$name, status: (if .ok then \"passed\" else \"failed\" end)} + del(.ok)" \
        "${files[@]}" >>"$scratch/checks" || record "$stage" "$name" failed "its output could not be read"
}

# require STAGE CHECK NAME SECONDS COMMAND...: an attempt whose failure is the check's.
require() {
    attempt "${@:3}" && return
    record "$1" "$2" failed "$(last_words "$3")"
    return 1
}
