# shellcheck shell=bash
# What the server's tests share. Source it after the harness.

# shellcheck source=tests/engine/support.sh
. "$ROOT/tests/engine/support.sh"

# Leaves net.safetensors, rated.safetensors (sees ratings) and value.safetensors (has no policy).
make_served_nets() {
    need_command serve
    make_tiny_net
    local train=(--data shards --steps 2 --batch 16 --threads 1)
    plykiln-train "$ROOT/configs/human.ini" --out rated "${train[@]}" \
        --set define.width=16 --set define.blocks=1
    plykiln-train "$ROOT/configs/evaluator.ini" --out value "${train[@]}" --set define.width=8
    plykiln-train export rated/last.h5 -o rated.safetensors
    plykiln-train export value/last.h5 -o value.safetensors
}

# start_builtin_server OPTION...: sets URL, PORT and SERVER. The server ends with the test.
start_builtin_server() {
    mkfifo announced
    plykiln-engine serve --port 0 --json "$@" >announced &
    SERVER=$!
    trap 'kill "$SERVER" 2>/dev/null || true' EXIT
    read -r URL PORT < <(head -n 1 announced | jq -r '"\(.url) \(.port)"')
    [[ $PORT ]] || fail "the server did not start"
    URL=${URL%/}
}

# The same with the nets of make_served_nets first.
start_server() {
    start_builtin_server --net "tiny=$FIXTURES/net.safetensors" --net "$FIXTURES/rated.safetensors" \
        --net "$FIXTURES/value.safetensors" "$@"
}
