#include <stdlib.h>

#include "tests/shard/numbered_games.h"
#include "train/data/feeder.h"
#include "train/data/targets.h"
#include "train/step/validator.h"

enum { PLIES = 20, SMALL_TAG = 1000, SMALL_GAMES = 5, MEDIUM_GAMES = 15 };
enum { LARGE_GAMES = 8000, LARGE_POSITIONS = LARGE_GAMES * PLIES }; /* Too many to stay resident. */

static Error err;
static Model *model;
static Path small, medium, large;

static int set_up(void **state) {
    (void)state;
    small = write_numbered_games("small", (NumberedGames){SMALL_GAMES, PLIES, 0, SMALL_TAG});
    medium = write_numbered_games("medium", (NumberedGames){MEDIUM_GAMES, PLIES, 0, 2000});
    large = write_numbered_games("large", (NumberedGames){LARGE_GAMES, PLIES, LARGE_GAMES, 3000});
    Config *config;
    ASSERT_OK(config_read("tests/train/plain.ini", NULL, 0, &config, &err), err);
    ASSERT_OK(model_create(config, (ModelOptions){.losses = true}, &model, &err), err);
    config_free(config);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    model_free(model);
    return 0;
}

static Status open_weighed(const char *const *specs, size_t count, DataMix *sources) {
    const Selector selector = targets_of_model(model);
    TRY(data_mix_open(specs, count, SPLIT_TRAIN, sources, &err));
    return data_mix_weigh(sources, SPLIT_TRAIN, &selector, &err);
}

static Status open_both(const char *small_weight, const char *medium_weight, DataMix *sources) {
    Path first, second;
    ASSERT_OK(path_format(&first, &err, "%s%s", small.text, small_weight), err);
    ASSERT_OK(path_format(&second, &err, "%s%s", medium.text, medium_weight), err);
    return open_weighed((const char *[]){first.text, second.text}, 2, sources);
}

/* The first `count` rows of the stream, a whole number of batches. The caller frees them. */
static Sample *read_stream(const DataMix *sources, int batch, int count) {
    Mix *mix;
    LaneCursor after;
    Sample *samples = calloc((size_t)count, sizeof *samples);
    assert_non_null(samples);
    ASSERT_OK(
        mix_open(sources, &(MixOptions){MIX_LANES, batch, 1, 100}, &(MixCursor){0}, &mix, &err),
        err);
    for (int place = 0; place < count; place += batch)
        for (int lane = 0; lane < MIX_LANES; lane++)
            ASSERT_OK(mix_read(mix, lane, (uint64_t)place, (MixRange){0, batch}, samples + place,
                               &after, &err),
                      err);
    mix_close(mix);
    return samples;
}

static void data_sets_mix_by_weight(void **state) {
    (void)state;
    static const struct {
        const char *why, *small_weight, *medium_weight;
        int small_per_10000; /* -1: refused. */
    } cases[] = {
        {"by size when there are no weights", "", "", 2500},
        {"by weight", ":9", ":1", 9000},
        {"a missing weight is 1", "", ":0.25", 8000},
        {"zero", ":0", "", -1},
        {"not a number", ":much", "", -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        DataMix sources;
        int count = -1;
        if (open_both(cases[i].small_weight, cases[i].medium_weight, &sources) == OK) {
            Sample *samples = read_stream(&sources, 100, 10000);
            count = 0;
            for (int n = 0; n < 10000; n++) count += samples[n].elo[WHITE] == SMALL_TAG;
            free(samples);
        }
        /* Three standard deviations. */
        if (abs(count - cases[i].small_per_10000) > 130) fail_msg("%s: %d", cases[i].why, count);
        data_mix_close(&sources);
    }
}

static void validation_draws_no_position_twice(void **state) {
    (void)state;
    DataMix sources;
    Draw draw;
    ASSERT_OK(open_both(":1", ":1", &sources), err);
    int seen[2][MEDIUM_GAMES] = {0};
    ASSERT_OK(data_mix_draw(&sources, SPLIT_ALL, &sources.selector, 1000, &draw, &err), err);
    assert_int_equal(draw.count, (SMALL_GAMES + MEDIUM_GAMES) * PLIES);
    for (const Sample *sample = draw.samples; sample < draw.samples + draw.count; sample++)
        assert_true(++seen[sample->elo[WHITE] == SMALL_TAG][numbered_game(sample)] <= PLIES);
    draw_free(&draw);
    data_mix_close(&sources);
}

/* Lanes reach the end of an epoch a game or so apart, so a few positions are a turn ahead or
 * behind. */
static void every_position_comes_once_an_epoch_whatever_the_batch(void **state) {
    (void)state;
    const struct {
        const char *path;
        int positions, batch, epochs, most_uneven;
    } cases[] = {
        {small.text, SMALL_GAMES * PLIES, 25, 48, 0},
        {small.text, SMALL_GAMES * PLIES, 5, 48, 0},
        {large.text, LARGE_POSITIONS, 40, 1, MIX_LANES * 2 * PLIES},
        {large.text, LARGE_POSITIONS, 1000, 2, MIX_LANES * 2 * PLIES},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        static int seen[LARGE_POSITIONS];
        memset(seen, 0, sizeof seen);
        DataMix sources;
        ASSERT_OK(open_weighed(&cases[i].path, 1, &sources), err);
        const int count = cases[i].positions * cases[i].epochs;
        Sample *samples = read_stream(&sources, cases[i].batch, count);
        int uneven = 0;
        for (int n = 0; n < count; n++)
            seen[numbered_game(&samples[n]) * PLIES + samples[n].board.ply]++;
        for (int n = 0; n < cases[i].positions; n++) uneven += abs(seen[n] - cases[i].epochs);
        if (uneven > cases[i].most_uneven) fail_msg("case %zu: %d too many or few", i, uneven);
        free(samples);
        data_mix_close(&sources);
    }
}

static void a_batch_mixes_the_games_of_a_whole_pool(void **state) {
    (void)state;
    enum { ROWS = 256 };
    DataMix sources;
    ASSERT_OK(open_weighed((const char *[]){large.text}, 1, &sources), err);
    Sample *samples = read_stream(&sources, ROWS, ROWS);
    static bool seen[LARGE_GAMES];
    int games = 0;
    for (int row = 0; row < ROWS; row++) {
        const int game = numbered_game(&samples[row]);
        games += !seen[game];
        seen[game] = true;
    }
    assert_true(games > ROWS * 9 / 10);
    free(samples);
    data_mix_close(&sources);
}

static void a_rank_reads_only_its_lanes(void **state) {
    (void)state;
    DataMix sources;
    Mix *mix;
    ASSERT_OK(open_both("", "", &sources), err);
    ASSERT_OK(mix_open(&sources, &(MixOptions){MIX_LANES, 2048}, &(MixCursor){0}, &mix, &err), err);
    for (int rank = 0; rank < 8; rank++) {
        const MixRange lanes = mix_lanes_of(mix, (MixRange){256 * rank, 256 * (rank + 1)});
        assert_int_equal(lanes.end - lanes.first, MIX_LANES / 8);
    }
    mix_close(mix);
    data_mix_close(&sources);
}

/* Enough for every lane to pass the end of a window, and of an epoch. */
enum { STEPS = 330, BATCH = 600 };
typedef uint64_t RowHashes[STEPS][BATCH];

/* Fills this rank's part of rows with a hash of each encoded input, and adds its part of the last
 * cursor to *end. */
static void feed(const DataMix *sources, FeederOptions o, const MixCursor *start, int to_step,
                 RowHashes rows, MixCursor *end) {
    Feeder *feeder;
    ASSERT_OK(feeder_start(sources, model, &o, start, &feeder, &err), err);
    const NodeId planes =
        graph_node(model_graph(model), graph_find_node(model_graph(model), "planes"))->spec.in[0];
    const int share = BATCH / o.ranks, pass_rows = share / o.passes;
    const StepInput *input = NULL;
    for (int step = (int)start->samples / BATCH; step < to_step; step++) {
        ASSERT_OK(feeder_take(feeder, &input, &err), err);
        for (int i = 0; i < share; i++)
            rows[step][o.rank * share + i] = shard_checksum(
                batch_input(input->passes[i / pass_rows], planes, i % pass_rows), 96);
    }
    assert_non_null(input);
    end->samples = input->cursor.samples;
    for (int lane = 0; lane < MIX_LANES; lane++)
        for (int i = 0; i < sources->count; i++) {
            const LoaderCursor own = input->cursor.lanes[lane].sources[i];
            LoaderCursor *sum = &end->lanes[lane].sources[i];
            *sum = (LoaderCursor){sum->epoch + own.epoch, sum->window + own.window,
                                  sum->offset + own.offset};
        }
    feeder_stop(feeder);
}

static void threads_ranks_and_restarts_do_not_change_the_batches(void **state) {
    (void)state;
    static const struct {
        int threads, ranks, passes, to_step;
    } starts[] = {{4, 3, 2, 17}, {2, 8, 1, 150}, {1, 20, 3, 160}, {3, 1, 1, STEPS}};
    static RowHashes want, got;
    DataMix sources;
    ASSERT_OK(open_weighed((const char *[]){large.text, medium.text}, 2, &sources), err);
    for (int lanes = 1; lanes <= MIX_LANES; lanes *= MIX_LANES) {
        const MixOptions mix = {lanes, BATCH, 1, 100};
        MixCursor unbroken = {0}, cursor = {0};
        feed(&sources, (FeederOptions){mix, .threads = 1, .ranks = 1, .passes = 1}, &cursor, STEPS,
             want, &unbroken);
        assert_memory_not_equal(want[0], want[1], sizeof want[0]);
        assert_true(unbroken.lanes[0].sources[0].epoch > 0);
        for (size_t i = 0; i < COUNT_OF(starts); i++) {
            const MixCursor start = cursor;
            cursor = (MixCursor){0};
            for (int rank = 0; rank < starts[i].ranks; rank++)
                feed(&sources,
                     (FeederOptions){mix, starts[i].threads, rank, starts[i].ranks,
                                     starts[i].passes},
                     &start, starts[i].to_step, got, &cursor);
        }
        assert_true(memcmp(got, want, sizeof want) == 0);
        assert_memory_equal(&cursor, &unbroken, sizeof cursor);
    }
    data_mix_close(&sources);
}

static int beats;
static void count_beat(void) { beats++; }

/* Or a long validation would be taken for a stall, at the same step of every restart. */
static void validation_shows_life_after_each_batch(void **state) {
    (void)state;
    DataMix sources;
    Draw draw;
    ASSERT_OK(open_weighed((const char *[]){small.text}, 1, &sources), err);
    ASSERT_OK(data_mix_draw(&sources, SPLIT_TRAIN, &sources.selector, 20, &draw, &err), err);
    Backend *backend;
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu", .threads = 1}, &backend, &err), err);
    Validator validator;
    ASSERT_OK(validator_open(&validator, model, backend, &draw, 8, &err), err);
    float *weights = calloc(graph_weight_count(model_graph(model)), sizeof(float));
    assert_non_null(weights);
    Losses losses;
    ASSERT_OK(validator_run(&validator, weights, count_beat, &losses, &err), err);
    assert_int_equal(beats, 3);
    free(weights);
    validator_close(&validator);
    backend_close(backend);
    draw_free(&draw);
    data_mix_close(&sources);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_sets_mix_by_weight),
        cmocka_unit_test(validation_draws_no_position_twice),
        cmocka_unit_test(every_position_comes_once_an_epoch_whatever_the_batch),
        cmocka_unit_test(a_batch_mixes_the_games_of_a_whole_pool),
        cmocka_unit_test(a_rank_reads_only_its_lanes),
        cmocka_unit_test(validation_shows_life_after_each_batch),
        cmocka_unit_test(threads_ranks_and_restarts_do_not_change_the_batches),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
