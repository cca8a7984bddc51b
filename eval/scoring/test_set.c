#include "eval/scoring/test_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/rng.h"
#include "eval/scoring/game_file.h"
#include "shard/context.h"
#include "shard/reader.h"

/* A UCI engine starts afresh for each chunk, so it is far more than a batch. */
enum { CHUNK_SAMPLES = 1 << 16 };

struct TestSet {
    TestSetOptions options;
    Dataset *dataset;
    ShardReader *reader;
    GameFile *file;
    TestSetSize size;
    uint64_t unseen, undrawn; /* Positions that pass the filter, and how many of them to take. */
    Rng rng;
    Skips skips;
    uint8_t hidden[RECORD_MAX_PLIES + 1];
};

void test_chunk_free(TestChunk *chunk) {
    free(chunk->games);
    free(chunk->moves);
    free(chunk->samples);
    free(chunk->plies);
}

Status test_chunk_replay(const TestChunk *chunk, const TestGame *test, size_t sample, Game *game,
                         Error *err) {
    if (sample == test->first_sample) {
        Board start;
        packed_to_board(&test->start, &start);
        TRY(game_reset(game, &start, err));
    }
    while (game->plies < chunk->plies[sample])
        TRY(game_push(game, chunk->moves[test->first_move + game->plies], err));
    return OK;
}

/* *count is what the filter leaves of the game. */
static Status read_game(TestSet *set, StoredGame *game, bool *found, size_t *count, Error *err) {
    TRY(set->file ? game_file_read(set->file, game, found, &set->skips, err)
                  : shard_read_stored(set->reader, game, found, err));
    *count = *found ? position_filter_apply(&set->options.filter, game, set->hidden) : 0;
    return OK;
}

static Status count_passing(TestSet *set, Error *err) {
    set->unseen = 0;
    StoredGame game;
    size_t count;
    for (bool found = true; found; set->unseen += count)
        TRY(read_game(set, &game, &found, &count, err));
    shard_reader_close(set->reader);
    set->reader = NULL;
    return shard_reader_open(set->dataset, set->options.split, &set->reader, err);
}

static Status open_data(TestSet *set, Error *err) {
    const TestSetOptions *o = &set->options;
    TRY(dataset_open(o->data, &set->dataset, err));
    set->unseen = dataset_counts(set->dataset, o->split).positions;
    if (set->unseen == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split is empty; try --split all", o->data,
                         split_name(o->split));
    TRY(shard_reader_open(set->dataset, o->split, &set->reader, err));
    if (position_filter_is_on(&o->filter)) TRY(count_passing(set, err));
    if (set->unseen == 0)
        return error_set(err, ERR_FORMAT, "%s: the filters leave no position of the split '%s'",
                         o->data, split_name(o->split));
    set->undrawn = o->max_positions ? MIN(o->max_positions, set->unseen) : set->unseen;
    set->size = (TestSetSize){set->undrawn, dataset_counts(set->dataset, SPLIT_ALL).positions};
    return OK;
}

Status test_set_open(const TestSetOptions *options, TestSet **out, Error *err) {
    TestSet *set = *out = calloc(1, sizeof *set);
    if (!set) return error_no_memory(err);
    set->options = *options;
    set->rng = rng_seeded(options->seed, 0);
    return options->file ? game_file_open(options->file, &set->file, err) : open_data(set, err);
}

void test_set_close(TestSet *set) {
    if (!set) return;
    game_file_close(set->file);
    shard_reader_close(set->reader);
    dataset_close(set->dataset);
    free(set);
}

TestSetSize test_set_size(const TestSet *set) { return set->size; }
const Skips *test_set_skips(const TestSet *set) { return &set->skips; }

/* Selection sampling: hides the positions that are not drawn, and returns how many are. */
static size_t draw_positions(TestSet *set, StoredGame *game) {
    size_t drawn = 0;
    for (size_t i = 0; i < game->positions; i++) {
        const bool passes = !(game->hidden && game->hidden[i]) && set->unseen > 0;
        const bool is_drawn =
            passes && rng_uniform(&set->rng) * (double)set->unseen-- < (double)set->undrawn;
        set->hidden[i] = !is_drawn;
        set->undrawn -= is_drawn;
        drawn += is_drawn;
    }
    game->hidden = set->hidden;
    return drawn;
}

static Status add_game(const TestSet *set, const StoredGame *game, TestChunk *c, Error *err) {
    TRY(array_reserve(&c->games, &c->game_capacity, c->game_count + 1, sizeof(TestGame), err));
    TRY(array_reserve(&c->moves, &c->move_capacity, c->move_count + game->plies + 1, sizeof(Move),
                      err));
    TRY(array_reserve(&c->samples, &c->sample_capacity, c->sample_count + game->positions,
                      sizeof(Sample), err));
    TRY(array_reserve(&c->plies, &c->ply_capacity, c->sample_count + game->positions,
                      sizeof *c->plies, err));
    for (size_t i = 0, shown = c->sample_count; i < game->positions; i++)
        if (!game->hidden || !game->hidden[i]) c->plies[shown++] = (uint16_t)i;
    TestGame *test = &c->games[c->game_count++];
    *test = (TestGame){game->id, game->start, c->move_count, c->sample_count};
    Sample *samples = c->samples + c->sample_count;
    if (!stored_game_to_samples(game, samples, sizeof(Sample), &test->count))
        return error_set(err, ERR_FORMAT, "%s: holds an impossible game",
                         set->file ? set->options.file : set->options.data);
    stored_game_add_contexts(game, samples);
    memcpy(c->moves + c->move_count, game->moves, game->plies * sizeof(Move));
    c->move_count += game->plies;
    c->sample_count += test->count;
    return OK;
}

Status test_set_next(TestSet *set, TestChunk *chunk, Error *err) {
    chunk->game_count = chunk->move_count = chunk->sample_count = 0;
    for (bool found = true;
         found && MAX(chunk->sample_count, chunk->move_count / 16) < CHUNK_SAMPLES;) {
        StoredGame game;
        size_t count;
        TRY(read_game(set, &game, &found, &count, err));
        if (count > 0 && set->dataset) count = draw_positions(set, &game);
        if (count > 0) TRY(add_game(set, &game, chunk, err));
    }
    return OK;
}
