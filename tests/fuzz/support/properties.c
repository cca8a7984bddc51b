#include "tests/fuzz/support/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/rng.h"
#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "chess/pgn.h"
#include "chess/pgn_chunk.h"
#include "chess/pgn_moves.h"
#include "chess/san_parse.h"
#include "shard/block.h"
#include "shard/loader.h"
#include "shard/reader.h"

static GameRecord game, game_again;
static Sample samples[RECORD_MAX_PLIES];

/* Exactly as large as promised, so that the sanitizer sees any read beyond. */
static char *padded_copy(const void *data, size_t size, size_t padding) {
    char *copy = calloc(size + padding, 1);
    REQUIRE(copy);
    if (size > 0) memcpy(copy, data, size);
    return copy;
}

const char *fuzz_file(const void *data, size_t size) {
    static int fd = -1;
    static char path[32];
    if (fd < 0) fd = memfd_create("input", 0);
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

/* The moves by the general path alone, to hold the quick one against. */
static void check_moves_one_by_one(PgnCursor cursor) {
    Board board;
    size_t ply = 0;
    packed_to_board(&game.start, &board);
    while (!cursor.finished) {
        const PgnToken token = pgn_next_token(&cursor);
        Move move;
        if (token.kind != TOKEN_WORD || cursor.depth > 0) continue;
        REQUIRE(san_parse(&board, token.text.text, token.text.length, &move, NULL) == OK);
        REQUIRE(ply < game.plies && move == game.moves[ply++]);
        board_make(&board, move);
    }
    REQUIRE(ply == game.plies);
}

static bool is_in_english(PgnCursor cursor) {
    for (SanWord word; !cursor.finished;) {
        const PgnToken token = pgn_next_token(&cursor);
        if (token.kind == TOKEN_WORD && cursor.depth == 0 &&
            !san_read_word(token.text.text, token.text.length, &word))
            return false;
    }
    return true;
}

static void check_survives_storing_and_writing(PgnParser *parser) {
    Buffer stored = {0}, text = {0}, stored_again = {0};
    StoredGame view;
    stored_game_encode(&stored, &game);
    REQUIRE(stored_game_parse((uint8_t *)stored.data, stored.size, &view) &&
            view.size == stored.size);
    REQUIRE(stored_game_to_record(&view, &game_again));
    REQUIRE(pgn_write(&text, &game_again, NULL, 0, NULL, NULL) == OK);

    char *padded = padded_copy(text.data, text.size, PGN_PADDING);
    PgnCursor cursor = pgn_cursor(padded, text.size);
    PgnTags tags;
    PgnVerdict verdict;
    REQUIRE(pgn_next_game(&cursor, &tags));
    pgn_parse_game(parser, &cursor, &tags, &game.info, &game_again, &verdict);
    REQUIRE(verdict.fault == PGN_SOUND);
    stored_game_encode(&stored_again, &game_again);
    REQUIRE(stored.size == stored_again.size &&
            memcmp(stored.data, stored_again.data, stored.size) == 0);
    free(padded);
    buffer_free(&stored);
    buffer_free(&text);
    buffer_free(&stored_again);
}

/* A digest of where the games start, for text that starts `offset` bytes into the input. */
static uint64_t digest_of_starts(const char *text, size_t size, size_t offset) {
    uint64_t digest = 0;
    PgnCursor cursor = pgn_cursor(text, size);
    for (PgnTags tags; pgn_next_game(&cursor, &tags); pgn_skip_game(&cursor))
        digest += rng_mix(1 + offset + (size_t)(cursor.game - text));
    return digest;
}

static uint64_t digest_in_chunks(const char *path, size_t target_bytes, Buffer *whole) {
    Input *input;
    PgnChunker *chunker;
    PgnChunk chunk = {0};
    uint64_t digest = 0, dropped;
    REQUIRE(input_open(path, &input, NULL) == OK &&
            pgn_chunker_open(input, target_bytes, &chunker, NULL) == OK);
    while (pgn_next_chunk(chunker, &chunk, &dropped, NULL) == OK && chunk.size > 0) {
        digest += digest_of_starts(chunk.text, chunk.size, whole->size);
        buffer_append(whole, chunk.text, chunk.size);
    }
    free(chunk.text);
    pgn_chunker_close(chunker);
    input_close(input);
    return digest;
}

/* Text that follows brings every part of the input within reach of a cut. */
static void check_cuts_change_nothing(const uint8_t *data, size_t size) {
    Buffer input = {0}, whole = {0};
    buffer_putc(&input, ' ');
    buffer_append(&input, data, size);
    buffer_printf(&input, "%*s", PGN_LOOKAHEAD + 512, "");
    const uint64_t digest =
        digest_in_chunks(fuzz_file(input.data, input.size), 1 + size % 61, &whole);
    char *padded = padded_copy(whole.data, whole.size, PGN_PADDING);
    REQUIRE(digest == digest_of_starts(padded, whole.size, 0));
    free(padded);
    buffer_free(&input);
    buffer_free(&whole);
}

void check_pgn_reader(const uint8_t *data, size_t size) {
    static PgnParser *parser;
    if (!parser) parser = pgn_parser_create();
    char *text = padded_copy(data, size, PGN_PADDING);
    PgnCursor cursor = pgn_cursor(text, size);
    int games = 0;
    for (PgnTags tags; pgn_next_game(&cursor, &tags); games++) {
        const PgnCursor at_moves = cursor;
        const GameInfo info = pgn_game_info(&tags);
        PgnCursor skipping = cursor;
        PgnVerdict verdict;
        pgn_skip_game(&skipping);
        pgn_parse_game(parser, &cursor, &tags, &info, &game, &verdict);
        REQUIRE(cursor.at == skipping.at && cursor.has_result == skipping.has_result);
        REQUIRE(cursor.at > cursor.game && cursor.at <= cursor.end);
        REQUIRE(verdict.fault == PGN_SOUND ||
                (verdict.where >= cursor.game && verdict.where <= cursor.at));
        if (verdict.fault != PGN_SOUND) continue;
        if (is_in_english(at_moves)) check_moves_one_by_one(at_moves);
        check_survives_storing_and_writing(parser);
    }
    free(text);
    if (games > 1 && size % 4 == 0) check_cuts_change_nothing(data, size);
}

/* A position that a reader accepts must be safe to pack, to write and to play on. */
static void check_position(const Board *board) {
    char fen[FEN_SIZE], again[FEN_SIZE];
    Board reread;
    PackedBoard packed;
    MoveList legal;
    fen_write(board, fen);
    REQUIRE(fen_parse(fen, &reread, NULL) == OK);
    fen_write(&reread, again);
    REQUIRE(strcmp(fen, again) == 0);
    packed_from_board(&packed, board);
    REQUIRE(packed_is_valid(&packed));
    movegen_legal(board, &legal);
    for (int i = 0; i < legal.count; i++) {
        PackedBoard replayed = packed, expected;
        Board after = *board;
        board_make(&after, legal.moves[i]);
        packed_from_board(&expected, &after);
        REQUIRE(packed_make(&replayed, legal.moves[i]));
        REQUIRE(memcmp(&replayed, &expected, offsetof(PackedBoard, halfmoves)) == 0);
    }
}

void check_fen_reader(const uint8_t *data, size_t size) {
    char *exact = padded_copy(data, size, size == 0), *line = padded_copy(data, size, 1),
         operand[8];
    Board board;
    bool chess960;
    Epd epd;
    if (pgn_parse_start((TextSpan){exact, size}, (Variant)(size % 3), &board, &chess960, NULL) ==
        OK)
        check_position(&board);
    if (epd_parse(line, &epd, NULL) == OK) {
        check_position(&epd.board);
        for (size_t i = 0; i < epd.best_count; i++) REQUIRE(move_is_legal(&epd.board, epd.best[i]));
        if (epd_operand(&epd, "id", operand, sizeof operand))
            REQUIRE(strlen(operand) < sizeof operand);
    }
    free(exact);
    free(line);
}

/* The first two bytes choose a position, by a start and a few random moves. */
void check_san_reader(const uint8_t *data, size_t size) {
    static const char *const starts[] = {
        FEN_START,
        "r3k2r/pPppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PpPBBPPP/R3K2R w KQkq - 0 1",
        "1r2k1r1/2p5/8/1P1pP3/8/Q1Q5/8/QR3KR1 w GBgb d6 0 1",
        "k7/2N1N3/1N3N2/8/1N3N2/2N1N3/8/K6r w - - 0 1",
    };
    if (size < 3) return;
    Board board;
    MoveList legal;
    Rng rng = {load_u16(data)};
    if (fen_parse(starts[data[0] % COUNT_OF(starts)], &board, NULL) != OK) return;
    movegen_legal(&board, &legal);
    for (int i = data[1] % 16; i > 0 && legal.count > 0; i--) {
        board_make(&board, legal.moves[rng_below(&rng, (uint64_t)legal.count)]);
        movegen_legal(&board, &legal);
    }
    char *word = padded_copy(data + 2, size - 2, 0), written[MOVE_TEXT_SIZE];
    Move move, again;
    if (san_parse(&board, word, size - 2, &move, NULL) == OK) {
        REQUIRE(move_list_find(&legal, move) >= 0);
        REQUIRE(san_parse(&board, written, move_to_san(&board, move, written), &again, NULL) ==
                    OK &&
                again == move);
        REQUIRE(san_parse(&board, written, move_to_uci(move, true, written), &again, NULL) == OK &&
                again == move);
    }
    free(word);
}

static void check_stored_games(const uint8_t *data, size_t size) {
    uint8_t *exact = (uint8_t *)padded_copy(data, size, size == 0);
    StoredGame view;
    for (size_t at = 0; stored_game_parse(exact + at, size - at, &view); at += view.size) {
        size_t count = 0;
        const bool replays = stored_game_to_samples(&view, samples, sizeof *samples, &count);
        REQUIRE(replays || !stored_game_to_record(&view, &game));
        REQUIRE(!replays || count == stored_game_counts(&view).positions);
        for (size_t i = 0; i < count; i++) {
            Board board;
            MoveList legal;
            sample_to_board(&samples[i], &board);
            REQUIRE(bb_count(board_pieces(&board, WHITE, KING)) == 1 &&
                    bb_count(board_pieces(&board, BLACK, KING)) == 1);
            movegen_legal(&board, &legal);
        }
    }
    free(exact);
}

static void check_shard_file(const void *data, size_t size) {
    Dataset *dataset;
    ShardReader *reader;
    Loader *loader;
    if (dataset_open(fuzz_file(data, size), &dataset, NULL) != OK) return;
    REQUIRE(shard_reader_open(dataset, SPLIT_ALL, &reader, NULL) == OK);
    for (const GameRecord *record; shard_read_game(reader, &record, NULL) == OK && record;)
        REQUIRE(record->plies <= RECORD_MAX_PLIES);
    shard_reader_close(reader);
    if (loader_open(dataset, &(LoaderOptions){.split = SPLIT_ALL}, &loader, NULL) == OK &&
        loader_next(loader, samples, 8, NULL) == OK)
        REQUIRE(samples[7].board.side <= BLACK && samples[7].visit_count <= SAMPLE_MAX_VISITS);
    loader_close(loader);
    dataset_close(dataset);
}

/* A fuzzer cannot forge checksums, so its bytes also go in as an index entry and a block. */
void check_shard_reader(const uint8_t *data, size_t size) {
    if (size >= SHARD_MAGIC_BYTES && memcmp(data, SHARD_MAGIC, SHARD_MAGIC_BYTES) == 0) {
        check_shard_file(data, size);
    } else if (size > SHARD_ENTRY_BYTES && data[0] == 'E' && data[1] == 'N') {
        const size_t block_size = size - SHARD_ENTRY_BYTES;
        Buffer file = {0};
        shard_store_header(buffer_extend(&file, SHARD_HEADER_BYTES));
        buffer_append(&file, data + SHARD_ENTRY_BYTES, block_size);
        uint8_t *entry = memcpy(buffer_extend(&file, SHARD_ENTRY_BYTES), data, SHARD_ENTRY_BYTES);
        store_u64(entry, shard_checksum(data + SHARD_ENTRY_BYTES, block_size));
        if (data[2] != '!') store_u32(entry + 8, (uint32_t)block_size);
        const uint64_t checksum = shard_checksum(entry, SHARD_ENTRY_BYTES);
        shard_store_footer(buffer_extend(&file, SHARD_FOOTER_BYTES), 1, checksum);
        check_shard_file(file.data, file.size);
        buffer_free(&file);
    } else {
        check_stored_games(data, size);
    }
}
