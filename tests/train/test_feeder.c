#include <stdlib.h>

#include "shard/writer.h"
#include "tests/support/test.h"
#include "train/data/feeder.h"
#include "train/step/validator.h"

enum { PLIES = 20, SMALL_ELO = 1000, LARGE_ELO = 2000, SMALL_GAMES = 5, LARGE_GAMES = 15 };

static Error err;
static Model *model;
static Path small, large;

/* Random games. White's rating tells the data set, and Black's the game. */
static Path write_dataset(const char *name, int elo, int games) {
    const Path path = test_path(name);
    ShardWriter *writer;
    ASSERT_OK(shard_writer_open(path.text, FOLDER_NEW, SHARD_DEFAULT_BYTES, &writer, &err), err);
    GameRecord *record = record_create();
    assert_non_null(record);
    Rng rng = rng_seeded(2, (uint64_t)elo);
    for (int game = 0; game < games; game++) {
        record_clear(record);
        record->info.elo[WHITE] = (uint16_t)elo;
        record->info.elo[BLACK] = (uint16_t)(1 + game);
        Board board;
        board_start(&board);
        for (int ply = 0; ply < PLIES; ply++) {
            MoveList legal;
            movegen_legal(&board, &legal);
            assert_true(legal.count > 0);
            const Move move = legal.moves[rng_below(&rng, (uint64_t)legal.count)];
            assert_true(record_push(record, move));
            board_make(&board, move);
        }
        Buffer bytes = {0};
        StoredGame stored;
        stored_game_encode(&bytes, record);
        assert_true(stored_game_parse((const uint8_t *)bytes.data, bytes.size, &stored));
        ASSERT_OK(shard_writer_add(writer, SPLIT_TRAIN, &stored, &err), err);
        buffer_free(&bytes);
    }
    ASSERT_OK(shard_writer_commit(writer, true, NULL, &err), err);
    shard_writer_close(writer);
    free(record);
    return path;
}

static int set_up(void **state) {
    (void)state;
    small = write_dataset("small", SMALL_ELO, SMALL_GAMES);
    large = write_dataset("large", LARGE_ELO, LARGE_GAMES);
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

static Status open_both(const char *small_weight, const char *large_weight, DataMix *sources) {
    Path first, second;
    ASSERT_OK(path_format(&first, &err, "%s%s", small.text, small_weight), err);
    ASSERT_OK(path_format(&second, &err, "%s%s", large.text, large_weight), err);
    return data_mix_open((const char *[]){first.text, second.text}, 2, SPLIT_TRAIN, sources, &err);
}

static void data_sets_mix_by_weight(void **state) {
    (void)state;
    static const struct {
        const char *why, *small_weight, *large_weight;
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
        Mix *mix = NULL;
        int count = -1;
        if (open_both(cases[i].small_weight, cases[i].large_weight, &sources) == OK) {
            ASSERT_OK(mix_open(&sources, model, 1, 100, &(MixCursor){0}, &mix, &err), err);
            count = 0;
            for (int n = 0; n < 10000; n++) {
                Sample sample;
                ASSERT_OK(mix_next(mix, &sample, 1, &err), err);
                count += sample.elo[WHITE] == SMALL_ELO;
            }
        }
        /* Three standard deviations. */
        if (abs(count - cases[i].small_per_10000) > 130) fail_msg("%s: %d", cases[i].why, count);
        mix_close(mix);
        data_mix_close(&sources);
    }
}

static void validation_draws_no_position_twice(void **state) {
    (void)state;
    DataMix sources;
    ASSERT_OK(open_both(":1", ":1", &sources), err);
    Sample *samples;
    int count, seen[2][1 + LARGE_GAMES] = {0};
    ASSERT_OK(data_mix_draw(&sources, SPLIT_ALL, model, 1000, &samples, &count, &err), err);
    assert_int_equal(count, (SMALL_GAMES + LARGE_GAMES) * PLIES);
    for (int i = 0; i < count; i++)
        assert_true(++seen[samples[i].elo[WHITE] == SMALL_ELO][samples[i].elo[BLACK]] <= PLIES);
    free(samples);
    data_mix_close(&sources);
}

enum { STEPS = 40, BATCH = 24, BYTES_COMPARED = 64 };
typedef uint8_t Rows[STEPS][BATCH][BYTES_COMPARED];

/* Fills this rank's part of rows with the start of each encoded input, and returns the last cursor.
 */
static MixCursor feed(FeederOptions o, const MixCursor *start, int from_step, int to_step,
                      Rows rows) {
    DataMix sources;
    Mix *mix;
    Feeder *feeder;
    ASSERT_OK(open_both("", "", &sources), err);
    ASSERT_OK(mix_open(&sources, model, 1, 100, start, &mix, &err), err);
    o.rows = BATCH / (o.ranks * o.passes);
    ASSERT_OK(feeder_start(mix, model, &o, &feeder, &err), err);
    const NodeId planes =
        graph_node(model_graph(model), graph_find_node(model_graph(model), "planes"))->spec.in[0];
    MixCursor cursor = *start;
    for (int step = from_step; step < to_step; step++) {
        const StepInput *input;
        ASSERT_OK(feeder_take(feeder, &input, &err), err);
        for (int i = 0; i < o.passes * o.rows; i++)
            memcpy(rows[step][o.rank * o.passes * o.rows + i],
                   batch_input(input->passes[i / o.rows], planes, i % o.rows), BYTES_COMPARED);
        cursor = input->cursor;
    }
    feeder_stop(feeder);
    mix_close(mix);
    data_mix_close(&sources);
    return cursor;
}

static void threads_ranks_and_restarts_do_not_change_the_batches(void **state) {
    (void)state;
    static Rows want, got;
    const FeederOptions alone = {.threads = 1, .ranks = 1, .passes = 1};
    feed(alone, &(MixCursor){0}, 0, STEPS, want);
    assert_memory_not_equal(want[0], want[1], sizeof want[0]);

    const MixCursor midway = feed(alone, &(MixCursor){0}, 0, 17, got);
    for (int rank = 0; rank < 3; rank++)
        feed((FeederOptions){.threads = 4, .rank = rank, .ranks = 3, .passes = 2}, &midway, 17,
             STEPS, got);
    assert_memory_equal(got, want, sizeof want);
}

static int beats;
static void count_beat(void) { beats++; }

/* Or a long validation would be taken for a stall, at the same step of every restart. */
static void validation_shows_life_after_each_batch(void **state) {
    (void)state;
    DataMix sources;
    ASSERT_OK(data_mix_open((const char *[]){small.text}, 1, SPLIT_TRAIN, &sources, &err), err);
    Backend *backend;
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu", .threads = 1}, &backend, &err), err);
    Validator validator;
    ASSERT_OK(validator_open(&validator, model, backend, &sources, SPLIT_TRAIN, 20, 8, &err), err);
    float *weights = calloc(graph_weight_count(model_graph(model)), sizeof(float));
    assert_non_null(weights);
    Losses losses;
    ASSERT_OK(validator_run(&validator, weights, count_beat, &losses, &err), err);
    assert_int_equal(beats, 3);
    free(weights);
    validator_close(&validator);
    backend_close(backend);
    data_mix_close(&sources);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_sets_mix_by_weight),
        cmocka_unit_test(validation_draws_no_position_twice),
        cmocka_unit_test(validation_shows_life_after_each_batch),
        cmocka_unit_test(threads_ranks_and_restarts_do_not_change_the_batches),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
