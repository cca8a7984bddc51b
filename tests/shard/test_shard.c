#include <stdlib.h>

#include "base/bytes.h"
#include "base/rng.h"
#include "chess/fen.h"
#include "chess/movegen.h"
#include "chess/pgn.h"
#include "chess/pgn_chunk.h"
#include "chess/pgn_moves.h"
#include "shard/block.h"
#include "shard/loader.h"
#include "shard/reader.h"
#include "shard/writer.h"
#include "tests/support/test.h"

enum { GAMES = 300, POOL = 12000 };

static GameRecord game;
static Error err;
static Dataset *dataset; /* Of the random games 0 to GAMES - 1, a fifth of them for validation. */

static void add_labels(Rng *rng, const MoveList *legal) {
    const size_t i = game.plies;
    if (game.streams & STREAM_EVALS)
        game.evals[i] = rng_below(rng, 9) ? eval_from_cp((long)rng_below(rng, 2000) - 1000)
                                          : eval_from_mate((Color)(i % 2), i % 7);
    if (game.streams & STREAM_CLOCKS) game.clocks_s[i] = (uint16_t)rng_below(rng, 40000);
    if (game.streams & STREAM_BEST)
        game.best[i] = legal->moves[rng_below(rng, (uint64_t)legal->count)];
    for (int j = 0; game.streams & STREAM_VISITS && j < MIN(legal->count, (int)(i % 9)); j++)
        game.visits[i][j] = (Visit){legal->moves[j], (uint16_t)(100 - j)};
}

/* White's rating, with the ply, tells a position from all others. */
static void make_random_game(int number) {
    static const char *const starts[] = {FEN_START, FEN_START,
                                         "r3k2r/1P4P1/8/2pP4/8/8/1p4p1/R3K2R w KQkq c6 0 40",
                                         "rk4rb/pppppppp/8/8/8/8/PPPPPPPP/RK4RB b AGag - 0 1"};
    Rng rng = rng_seeded(7, (uint64_t)number);
    Board board;
    MoveList legal;
    ASSERT_OK(fen_parse(starts[number % 4], &board, &err), err);
    record_clear(&game);
    packed_from_board(&game.start, &board);
    game.start.chess960 = number % 4 == 3;
    game.info = (GameInfo){OUTCOME_UNKNOWN, SPEED_BLITZ, {(uint16_t)(1000 + number), 2000},
                           20240309,        180,         2};
    game.info.players[number % 2] = (uint32_t)(number % 7) * 0x10001;
    game.info.is_bot[number % 2] = number % 3 == 0;
    game_id_set_number(&game.id, number % 3 ? (uint64_t)number + 1 : rng_next(&rng) >> 6);
    if (number % 7 == 0) game_id_set(&game.id, "j1dkb5dw", 8);
    record_add_streams(&game, (unsigned)rng_next(&rng) &
                                  (STREAM_EVALS | STREAM_CLOCKS | STREAM_BEST | STREAM_VISITS));
    for (uint64_t left = 1 + rng_below(&rng, 200);
         movegen_legal(&board, &legal), left > 0 && legal.count > 0; left--) {
        const Move move = legal.moves[rng_below(&rng, (uint64_t)legal.count)];
        add_labels(&rng, &legal);
        record_push(&game, move);
        board_make(&board, move);
    }
    if (legal.count > 0) game.info.outcome = (Outcome)(number % 3 + 1);
}

static int write_dataset(void **state) {
    (void)state;
    ShardWriter *writer;
    Buffer bytes = {0};
    ASSERT_OK(shard_writer_open(test_path("games").text, FOLDER_NEW, 100000, &writer, &err), err);
    for (int number = 0; number < GAMES; number++) {
        StoredGame stored;
        make_random_game(number);
        buffer_truncate(&bytes, 0);
        stored_game_encode(&bytes, &game);
        assert_true(stored_game_parse((uint8_t *)bytes.data, bytes.size, &stored));
        ASSERT_OK(shard_writer_add(writer, number % 5 ? SPLIT_TRAIN : SPLIT_VAL, &stored, &err),
                  err);
    }
    ASSERT_OK(shard_writer_commit(writer, true, NULL, &err), err);
    shard_writer_close(writer);
    buffer_free(&bytes);
    return dataset_open(test_path("games").text, &dataset, &err);
}

static int close_dataset(void **state) {
    (void)state;
    dataset_close(dataset);
    return 0;
}

static void rewrite_through_chunks(const char *path, size_t target_bytes, Buffer *out) {
    Input *input;
    PgnChunker *chunker;
    PgnChunk chunk = {0};
    PgnParser *parser = pgn_parser_create();
    ASSERT_OK(input_open(path, &input, &err), err);
    ASSERT_OK(pgn_chunker_open(input, target_bytes, &chunker, &err), err);
    for (uint64_t dropped;
         pgn_next_chunk(chunker, &chunk, &dropped, &err) == OK && chunk.size > 0;) {
        PgnCursor cursor = pgn_cursor(chunk.text, chunk.size);
        for (PgnTags tags; pgn_next_game(&cursor, &tags);) {
            const GameInfo info = pgn_game_info(&tags);
            PgnVerdict verdict;
            pgn_parse_game(parser, &cursor, &tags, &info, &game, &verdict);
            assert_int_equal(verdict.fault, PGN_SOUND);
            stored_game_encode(out, &game);
        }
    }
    free(chunk.text);
    free(parser);
    pgn_chunker_close(chunker);
    input_close(input);
}

static void games_survive_shard_and_pgn_wherever_the_text_is_cut(void **state) {
    (void)state;
    ShardReader *reader;
    Buffer text = {0}, want = {0}, got = {0};
    ASSERT_OK(shard_reader_open(dataset, SPLIT_VAL, &reader, &err), err);
    for (int number = 0; number < GAMES; number += 5) {
        const GameRecord *stored;
        make_random_game(number);
        stored_game_encode(&want, &game);
        ASSERT_OK(shard_read_game(reader, &stored, &err), err);
        assert_non_null(stored);
        ASSERT_OK(pgn_write(&text, stored, NULL, 0, NULL, &err), err);
        /* Some games lose the line break before the next, which forces the slower kind of cut. */
        if (number % 4 > 0) buffer_truncate(&text, text.size - 2);
    }
    const Path path = test_file("games.pgn", text.data, text.size);
    for (size_t target_bytes = 1; target_bytes < 2 * text.size;
         target_bytes = target_bytes * 3 + 1) {
        buffer_truncate(&got, 0);
        rewrite_through_chunks(path.text, target_bytes, &got);
        assert_int_equal(got.size, want.size);
        assert_memory_equal(got.data, want.data, want.size);
    }
    shard_reader_close(reader);
    buffer_free(&text);
    buffer_free(&want);
    buffer_free(&got);
}

static void samples_are_the_positions_of_the_games(void **state) {
    (void)state;
    ShardReader *reader;
    Sample sample;
    size_t count;
    ASSERT_OK(shard_reader_open(dataset, SPLIT_TRAIN, &reader, &err), err);
    for (int number = 1; number < GAMES; number += number % 5 == 4 ? 2 : 1) {
        Board board, unpacked;
        make_random_game(number);
        packed_to_board(&game.start, &board);
        for (size_t i = 0; i < game.plies; board_make(&board, game.moves[i++])) {
            ASSERT_OK(shard_read_samples(reader, &sample, 1, &count, &err), err);
            sample_to_board(&sample, &unpacked);
            assert_memory_equal(&unpacked, &board, sizeof board);
            assert_int_equal(sample.move, game.moves[i]);
            assert_int_equal(sample.previous[1], i >= 2 ? game.moves[i - 2] : MOVE_NONE);
            assert_int_equal(sample.eval, game.streams & STREAM_EVALS ? game.evals[i] : EVAL_NONE);
            assert_int_equal(sample.starts_game, i == 0);
            if (game.streams & STREAM_VISITS)
                assert_memory_equal(sample.visits, game.visits[i], sizeof sample.visits);
        }
    }
    ASSERT_OK(shard_read_samples(reader, &sample, 1, &count, &err), err);
    assert_int_equal(count, 0);
    shard_reader_close(reader);
}

static Loader *open_loader(uint64_t seed, bool (*keep)(const Sample *, void *)) {
    Loader *loader;
    ASSERT_OK(
        loader_open(dataset, &(LoaderOptions){SPLIT_TRAIN, seed, POOL, {keep}}, &loader, &err),
        err);
    return loader;
}

static unsigned identity(const Sample *sample) {
    return (sample->elo[WHITE] - 1000u) * 512 + sample->board.ply;
}

static unsigned next_identity(Loader *loader) {
    Sample sample;
    ASSERT_OK(loader_next(loader, &sample, 1, &err), err);
    assert_true(sample.visit_count == 0 || sample.visits[0].count == 100);
    return identity(&sample);
}

static void each_epoch_gives_every_position_once_in_a_new_order(void **state) {
    (void)state;
    static uint8_t seen[GAMES * 512];
    const uint64_t positions = dataset_counts(dataset, SPLIT_TRAIN).positions;
    Loader *loader = open_loader(1, NULL), *other = open_loader(2, NULL);
    unsigned firsts[2], neighbours = 0, last = 0;
    for (int epoch = 0; epoch < 2; epoch++)
        for (uint64_t i = 0; i < positions; i++) {
            const unsigned id = next_identity(loader);
            assert_true(id / 512 % 5 != 0 && seen[id]++ == epoch);
            neighbours += id / 512 == last / 512;
            last = id;
            if (i == 0) firsts[epoch] = id;
        }
    assert_true(loader_tell(loader).window > 0 && neighbours < positions / 10);
    assert_true(firsts[0] != firsts[1] && firsts[0] != next_identity(other));
    loader_close(loader);
    loader_close(other);
}

static void ranks_share_one_stream_and_resume_it_in_any_number(void **state) {
    (void)state;
    enum { BATCH = 6000 };
    static Sample whole[BATCH], share[BATCH];
    Loader *loader = open_loader(3, NULL), *resumed = open_loader(3, NULL);
    for (int step = 0; step < 10; step++) {
        const LoaderCursor cursor = loader_tell(loader);
        const int ranks = 1 + step % 3, rank = step % 2 ? ranks - 1 : 0, count = BATCH / ranks;
        ASSERT_OK(loader_next(loader, whole, BATCH, &err), err);
        ASSERT_OK(loader_seek(resumed, cursor, &err), err);
        for (int r = 0; r < ranks; r++)
            ASSERT_OK(loader_next(resumed, r == rank ? share : NULL, (size_t)count, &err), err);
        for (int i = 0; i < count; i++)
            assert_int_equal(identity(&share[i]), identity(&whole[rank * count + i]));
        const LoaderCursor ends[] = {loader_tell(loader), loader_tell(resumed)};
        assert_memory_equal(&ends[0], &ends[1], sizeof cursor);
    }
    assert_true(loader_tell(loader).epoch > 0);
    ASSERT_ERROR(loader_seek(resumed, (LoaderCursor){0, 1000, 0}, &err), err,
                 "outside this data set");
    loader_close(loader);
    loader_close(resumed);
}

static bool is_from_game_one(const Sample *sample, void *context) {
    return !context && sample->elo[WHITE] == 1001;
}
static bool has_no_move(const Sample *sample, void *context) {
    return !context && sample->move == MOVE_NONE;
}

static void a_filter_may_keep_little_but_not_nothing(void **state) {
    (void)state;
    Loader *few = open_loader(1, is_from_game_one), *none = open_loader(1, has_no_move);
    make_random_game(1);
    for (size_t i = 0; i < 3 * game.plies; i++) assert_int_equal(next_identity(few) / 512, 1);
    ASSERT_ERROR(loader_next(none, NULL, 1, &err), err, "no position of the train split");
    loader_close(few);
    loader_close(none);
}

static Status read_everything(const char *path) {
    Dataset *opened;
    ShardReader *reader;
    TRY(dataset_open(path, &opened, &err));
    Status status = shard_reader_open(opened, SPLIT_ALL, &reader, &err);
    for (const GameRecord *record = &game; status == OK && record;)
        status = shard_read_game(reader, &record, &err);
    shard_reader_close(reader);
    dataset_close(opened);
    return status;
}

static void every_changed_or_lost_byte_is_noticed(void **state) {
    (void)state;
    Buffer bytes = {0};
    ASSERT_OK(file_read_all("tests/shard/v1/train-00000.bin", MIB, &bytes, &err), err);
    ASSERT_OK(read_everything(test_file("shard", bytes.data, bytes.size).text), err);
    for (size_t i = 0; i < bytes.size; i++) {
        ASSERT_ERROR(read_everything(test_file("shard", bytes.data, i).text), err, "shard: ");
        bytes.data[i] ^= 1;
        ASSERT_ERROR(read_everything(test_file("shard", bytes.data, bytes.size).text), err,
                     "shard: ");
        bytes.data[i] ^= 1;
    }
    store_u32(bytes.data + SHARD_MAGIC_BYTES, SHARD_VERSION + 1);
    ASSERT_ERROR(read_everything(test_file("shard", bytes.data, bytes.size).text), err,
                 "is newer than");
    buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(games_survive_shard_and_pgn_wherever_the_text_is_cut),
        cmocka_unit_test(samples_are_the_positions_of_the_games),
        cmocka_unit_test(each_epoch_gives_every_position_once_in_a_new_order),
        cmocka_unit_test(ranks_share_one_stream_and_resume_it_in_any_number),
        cmocka_unit_test(a_filter_may_keep_little_but_not_nothing),
        cmocka_unit_test(every_changed_or_lost_byte_is_noticed),
    };
    return cmocka_run_group_tests(tests, write_dataset, close_dataset);
}
