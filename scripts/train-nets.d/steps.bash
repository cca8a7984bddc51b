# The steps that recipes are made of. Each does nothing if its result is already whole.
# shellcheck shell=bash disable=SC2154 # scripts/train-nets sets $here.
threads=${THREADS:-1}

is_whole() { plykiln-pgn2bin info "$1" --json 2>/dev/null | jq -en 'input.complete' >/dev/null 2>&1; }

# convert SET FILE_OR_OPTION...
convert() { is_whole "$1" || plykiln-pgn2bin "${@:2}" --dedupe --force -o "$1" >&2; }

# label SET SOURCE OPTION...
label() {
    is_whole "$1" ||
        plykiln-pgn2bin label "${@:2}" --engine "${STOCKFISH:-stockfish}" --threads "$threads" -o "$1" >&2
}

# stage RUN CONFIG STEPS OPTION...
stage() {
    local steps
    steps=$(jq -n "$3 * ${SCALE:-1} | ceil")
    plykiln-train "$2" --out "runs/$1" --steps "$steps" --threads "$threads" "${@:4}" >&2
    # A pause that was asked for exits 0, and the next stage must not start from it.
    jq -e .finished "runs/$1/summary.json" >/dev/null
}

# ship NAME RUN
ship() { plykiln-train export "runs/$2/last.h5" -o "$1.safetensors" --force >&2; }

# net NAME. Even if the file is there, as only its stages can tell that it is not a trial's.
net() {
    # shellcheck source=/dev/null
    source "$here/train-nets.d/$1.sh"
}
