#!/usr/bin/env bash
# The HDF5 dump under h5py, and the Python reader, both against python-chess.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

setup() {
    zstd -dcq "$ROOT/data/sample.pgn.zst" | awk '/^\[Event / { games++ } games <= 40' >games.pgn
    cat "$ROOT/tests/shard/v1.pgn" >>games.pgn
    plykiln-pgn2bin games.pgn --val-fraction 0 -o shards
}

check() { PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/scripts "$PLYKILN_PYTHON" "$ROOT/tests/peers/check_shards.py" "$@"; }

test_h5py_reads_the_dump() {
    need_python h5py chess
    plykiln-pgn2bin dump "$FIXTURES/shards" --format hdf5 -o default.h5
    check hdf5 "$FIXTURES/games.pgn" default.h5
    plykiln-pgn2bin dump "$FIXTURES/shards" --format hdf5 --model "$ROOT/configs/transformer-12x512.ini" -o tokens.h5
    "$PLYKILN_PYTHON" -c 'import h5py; assert h5py.File("tokens.h5")["tokens"][0].size == 64'
}

test_numpy_reads_the_shards() {
    need_python numpy chess
    check numpy "$FIXTURES/games.pgn" "$FIXTURES/shards"
}

test_a_set_by_maias_rules_is_what_python_chess_selects() {
    need_python chess
    need_corpus
    zstd -dcq "$PLYKILN_CORPUS/lichess/mixed-samples.pgn.zst" >games.pgn
    plykiln-pgn2bin games.pgn --speed blitz,rapid,classical --skip-plies 10 --min-clock 30 \
        --balance 100 --split-by player --val-fraction 0.1 -o maia
    for split in train val; do plykiln-pgn2bin dump maia --split $split -o $split.csv; done
    "$PLYKILN_PYTHON" "$ROOT/tests/peers/check_selection.py" games.pgn train.csv val.csv 100
}

test_the_manuals_decoder_gives_the_legal_moves() {
    need_python h5py chess
    plykiln-pgn2bin dump "$FIXTURES/shards" --format hdf5 -o positions.h5
    sed -n '/^    import h5py/,/^[^ ]/s/^    //p' "$ROOT/docs/formats.md" >decoder.py
    check decoder "$FIXTURES/games.pgn" decoder.py
}

test_pytorch_workers_share_an_epoch() {
    need_python torch chess
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" -o shards
    check torch "$(plykiln-pgn2bin info shards --json | jq .train.positions)" shards
}

run_tests
