#!/usr/bin/env bash
# `make check-aarch64`: the cross-built programs under qemu, beside this machine's own.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/install/support.sh
. "$ROOT/tests/install/support.sh"

# A prefix whose bin holds scripts that start qemu.
setup() {
    mkdir -p bin share/plykiln
    cp -r "$ROOT/build/aarch64/bin" aarch64
    ln -s "$ROOT"/{configs,data/nets,data/sample.pgn.zst} share/plykiln
    local program
    for program in plykiln-{pgn2bin,train,eval,engine}; do
        printf '#!/bin/bash\nexec qemu-aarch64 %q "$@"\n' "$PWD/aarch64/$program" >"bin/$program"
        chmod +x "bin/$program"
    done
}

test_the_main_job_runs() { run_main_job "$FIXTURES"; }

# A plain char is unsigned there, which shows on bytes above 127.
test_games_give_the_same_shards() {
    printf '[White "R\351ti \303\251"]\n\n1.\302\240e4\240e5 {\377} 2. \342\231\230f3 \302\261 (2. f4) *\n' >odd.pgn
    gzip -c odd.pgn >odd.gz && tar -cJf odd.tar.xz odd.pgn
    local job=(odd.pgn odd.gz odd.tar.xz "$ROOT"/tests/fuzz/seeds/pgn/* "$ROOT/data/sample.pgn.zst" --json)
    local filter
    for filter in --max-games=400 --min-elo=2600; do
        plykiln-pgn2bin "${job[@]}" $filter --force -o here >here.json
        "$FIXTURES/bin/plykiln-pgn2bin" "${job[@]}" $filter --force -o there >there.json
        diff here.json there.json
        diff -r here there
    done
}

test_the_engine_searches_alike() {
    plykiln-engine bench --depth 5 --json >here.json
    "$FIXTURES/bin/plykiln-engine" bench --depth 5 --json >there.json
    assert_json there.json ".nodes == $(jq .nodes here.json)"
}

run_tests
