#!/usr/bin/env bash
# Every recipe of scripts/train-nets, at a tiny size, on cuts of the sample under the real files' names.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_every_recipe_makes_a_net_that_plays_and_resumes() {
    need_program stockfish
    mkdir -p games/{masters,lichess}
    zstd -dc "$ROOT/data/sample.pgn.zst" | sed -E 's/(Elo ")[0-9]+/\12200/' >all.pgn
    local first=1 file recipe name
    for file in masters/train-1 lichess/{rapid-train,arenas-2025,dump-2013-01-head,leagues} \
        lichess/{mixed-samples,reduced-tags-strong,uci-movetext,carlsen,one-player-bullet}; do
        awk -v first=$first '/^\[Event / { game++ } game >= first && game < first + 3' all.pgn |
            zstd -q -o "games/$file.pgn.zst"
        first=$((first + 3))
    done
    export SCALE=0.00005
    for recipe in "$ROOT"/scripts/train-nets.d/*.sh; do
        name=$(basename "$recipe" .sh)
        expect_exit 0 "$ROOT/scripts/train-nets" "$name" games work
        plykiln-engine --net "work/$name.safetensors" <<<"go nodes 2" | grep -q '^bestmove [a-h]'
        assert_equal "$(plykiln-train info "work/$name.safetensors" --json | jq .parameters)" \
            "$(plykiln-train info "$ROOT/data/nets/$name.safetensors" --json | jq .parameters)" "$name's parameters"
        mv "work/$name.safetensors" first
        expect_exit 0 "$ROOT/scripts/train-nets" "$name" games work
        cmp first "work/$name.safetensors"
    done
    # A trial's net must not pass for the real one.
    SCALE=1 expect_error 'train.steps was' "$ROOT/scripts/train-nets" fhe games work
}

run_tests
