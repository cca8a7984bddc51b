# shellcheck shell=bash
# What the engine's shell tests share. Source it after the harness.

# Leaves a briefly trained net in net.safetensors.
make_tiny_net() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 40 --threads 1 -o shards
    plykiln-train "$ROOT/tests/model/tiny.ini" --data shards --out run --steps 20 --threads 1
    plykiln-train export run/last.h5 -o net.safetensors
}
