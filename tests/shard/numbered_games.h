/* numbered_games.h: data sets of random games whose every position can be told from the others. */
#pragma once
#include <stdlib.h>

#include "base/rng.h"
#include "chess/movegen.h"
#include "shard/writer.h"
#include "tests/support/test.h"

typedef struct {
    int count, plies;
    int evals_from;   /* The games before this one have no evals. */
    uint16_t set_tag; /* White's rating, and the seed of the moves. Black's numbers the game. */
} NumberedGames;

static inline int numbered_game(const Sample *sample) { return sample->elo[BLACK] - 1; }

/* False if the game ends too soon. */
static inline bool play_at_random(GameRecord *record, int plies, bool has_evals, Rng *rng) {
    record_clear(record);
    if (has_evals) record_add_streams(record, STREAM_EVALS);
    Board board;
    board_start(&board);
    for (int ply = 0; ply < plies; ply++) {
        MoveList legal;
        movegen_legal(&board, &legal);
        if (legal.count == 0) return false;
        const Move move = legal.moves[rng_below(rng, (uint64_t)legal.count)];
        if (has_evals) record->evals[ply] = eval_from_cp(ply);
        assert_true(record_push(record, move));
        board_make(&board, move);
    }
    return true;
}

/* All in the train split. */
static inline Path write_numbered_games(const char *name, NumberedGames games) {
    const Path path = test_path(name);
    Error error;
    ShardWriter *writer;
    ASSERT_OK(shard_writer_open(path.text, FOLDER_NEW, SHARD_DEFAULT_BYTES, &writer, &error),
              error);
    GameRecord *record = record_create();
    assert_non_null(record);
    Rng rng = rng_seeded(2, games.set_tag);
    Buffer bytes = {0};
    for (int game = 0; game < games.count; game++) {
        while (!play_at_random(record, games.plies, game >= games.evals_from, &rng)) continue;
        record->info.elo[WHITE] = games.set_tag;
        record->info.elo[BLACK] = (uint16_t)(1 + game);
        StoredGame stored;
        buffer_truncate(&bytes, 0);
        stored_game_encode(&bytes, record);
        assert_true(stored_game_parse((const uint8_t *)bytes.data, bytes.size, &stored));
        ASSERT_OK(shard_writer_add(writer, SPLIT_TRAIN, &stored, &error), error);
    }
    ASSERT_OK(shard_writer_commit(writer, true, NULL, &error), error);
    shard_writer_close(writer);
    buffer_free(&bytes);
    free(record);
    return path;
}
