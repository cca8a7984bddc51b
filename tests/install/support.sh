# shellcheck shell=bash

# run_main_job PREFIX: games to a move, with nothing but what is installed there.
run_main_job() {
    local PATH=$1/bin:/usr/bin:/bin
    plykiln-pgn2bin "$1/share/plykiln/sample.pgn.zst" --max-games 60 --val-fraction 0.2 -o shards
    plykiln-train chessnet --data shards --out chessnet --steps 4 --batch 16 --device cpu
    plykiln-train export chessnet/last.h5 -o net.safetensors
    plykiln-eval match net.safetensors human --games 2 --nodes 1 --device cpu --json >match.json
    assert_json match.json '.games == 2'
    printf '%s\n' 'position startpos' 'go nodes 1' | plykiln-engine --net net.safetensors >uci
    grep -Eq '^bestmove [a-h][12][a-h][34]' uci
}
