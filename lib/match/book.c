#include "match/book.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/embed.h"
#include "base/memory.h"
#include "base/rng.h"
#include "chess/epd.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "chess/pgn.h"
#include "match/epd_file.h"
#include "match/hash_set.h"

EMBED_FILE(built_in_lines, "data/book.txt");

typedef struct {
    PackedBoard start;
    size_t first_move, plies;
    Hash last_position;
} Opening;

struct Book {
    Opening *openings;
    size_t count, capacity;
    Move *moves;
    size_t move_count, move_capacity;
    bool chess960, extends;
    uint64_t seed, fingerprint;
    Game scratch; /* While it is being filled. */
};

/* Adds the book's scratch game. ERR_FORMAT if that is no opening. */
static Status add_scratch(Book *book, Error *err) {
    const Game *game = &book->scratch;
    if (game_ending(game) != GAME_ONGOING)
        return error_set(err, ERR_FORMAT, "the game is already over, by %s",
                         game_ending_name(game_ending(game)));
    if (book->count == BOOK_MAX_OPENINGS)
        return error_set(err, ERR_LIMIT, "a book holds at most %d openings", BOOK_MAX_OPENINGS);
    TRY(array_reserve(&book->openings, &book->capacity, book->count + 1, sizeof(Opening), err));
    TRY(array_reserve(&book->moves, &book->move_capacity, book->move_count + game->plies + 1,
                      sizeof(Move), err));
    Opening *opening = &book->openings[book->count++];
    *opening = (Opening){.first_move = book->move_count,
                         .plies = game->plies,
                         .last_position = game->hashes[game->plies]};
    packed_from_board(&opening->start, game->boards);
    for (size_t i = 0; i < game->plies; i++) book->moves[book->move_count++] = game->moves[i];
    book->chess960 |= board_needs_chess960(game->boards);
    book->fingerprint = XXH64(game->hashes, (game->plies + 1) * sizeof(Hash), book->fingerprint);
    return OK;
}

static Status replay(Game *game, const PackedBoard *start, const Move *moves, size_t plies,
                     Error *err) {
    Board board;
    packed_to_board(start, &board);
    TRY(game_reset(game, &board, err));
    for (size_t i = 0; i < plies; i++) TRY(game_push(game, moves[i], err));
    return OK;
}

static Status read_games(Book *book, Input *input, size_t max_plies, Skips *skips, Error *err) {
    PgnReader *reader;
    TRY(pgn_reader_open(input, &reader, err));
    Status status = OK;
    for (size_t number = 1; status == OK; number++) {
        const GameRecord *game = NULL;
        status = pgn_read(reader, &game, err);
        if (status == OK && !game) break;
        if (status == OK) {
            book->chess960 |= game->start.chess960;
            status =
                replay(&book->scratch, &game->start, game->moves, MIN(game->plies, max_plies), err);
            if (status == OK) status = add_scratch(book, err);
            error_prefix(err, status, "%s: game %zu", input_name(input), number);
        }
        if (status == ERR_FORMAT) {
            skips_add(skips, err);
            status = OK;
        }
    }
    pgn_reader_close(reader);
    return status;
}

static Status add_position(Book *book, const char *line, Error *err) {
    Epd epd;
    TRY(epd_parse(line, &epd, err));
    TRY(game_reset(&book->scratch, &epd.board, err));
    return add_scratch(book, err);
}

static Status read_positions(Book *book, Input *input, Skips *skips, Error *err) {
    for (;;) {
        char *line;
        TRY(epd_next_line(input, &line, err));
        if (!line) return OK;
        const Status status = error_prefix(err, add_position(book, line, err), "%s:%" PRIu64,
                                           input_name(input), input_line_number(input));
        if (status == ERR_FORMAT)
            skips_add(skips, err);
        else
            TRY(status);
    }
}

static Status read_file(Book *book, Input *input, size_t max_plies, Skips *skips, Error *err) {
    bool is_epd;
    TRY(epd_detect(input, &is_epd, err));
    TRY(is_epd ? read_positions(book, input, skips, err)
               : read_games(book, input, MIN(max_plies, BOOK_MAX_PLIES), skips, err));
    return book->count ? OK : skips_refuse_file(skips, input_name(input), "opening", err);
}

static Status add_built_in_lines(Book *book, Error *err) {
    Game *game = &book->scratch;
    for (const char *text = built_in_lines; *text;) {
        TRY(game_reset(game, NULL, err));
        do {
            const size_t length = strcspn(text, " \n");
            TRY(game_push(game, move_from_uci(game_board(game), text, length), err));
            text += length;
        } while (*text++ == ' ');
        TRY(add_scratch(book, err));
    }
    return OK;
}

static void put_on_empty(char *rank, int skipped, char piece) {
    while (*rank != ' ' || skipped-- > 0) rank++;
    *rank = piece;
}

/* In Scharnagl's numbering, where the usual position is 518. */
static Status add_chess960_start(Book *book, int number, Error *err) {
    static const char knights[10][2] = {{0, 0}, {0, 1}, {0, 2}, {0, 3}, {1, 1},
                                        {1, 2}, {1, 3}, {2, 2}, {2, 3}, {3, 3}};
    char fen[] = "        /pppppppp/8/8/8/8/PPPPPPPP/         w KQkq - 0 1";
    fen[number % 4 * 2 + 1] = 'b';
    fen[number / 4 % 4 * 2L] = 'b';
    put_on_empty(fen, number / 16 % 6, 'q');
    put_on_empty(fen, knights[number / 96][0], 'n');
    put_on_empty(fen, knights[number / 96][1], 'n');
    for (const char *piece = "rkr"; *piece; piece++) put_on_empty(fen, 0, *piece);
    char *white = strrchr(fen, '/') + 1;
    for (int file = 0; file < 8; file++) white[file] = (char)(fen[file] - 'a' + 'A');
    return add_position(book, fen, err);
}

/* Keeps the first opening that leads to each position: the others would only repeat its games. */
static Status drop_duplicates(Book *book, Error *err) {
    HashSet seen;
    TRY(hash_set_create(&seen, book->count, err));
    size_t kept = 0;
    for (size_t i = 0; i < book->count; i++)
        if (hash_set_add(&seen, book->openings[i].last_position))
            book->openings[kept++] = book->openings[i];
    book->count = kept;
    hash_set_free(&seen);
    return OK;
}

static Status finish(Book *book, Status status, uint64_t seed, Book **out, Error *err) {
    *out = NULL;
    Rng rng = rng_seeded(seed, 0);
    if (status == OK) {
        rng_shuffle(&rng, book->openings, book->count, sizeof(Opening));
        status = drop_duplicates(book, err);
    }
    if (status != OK) {
        book_free(book);
        return status;
    }
    game_free(&book->scratch);
    book->seed = seed;
    book->fingerprint = rng_mix(book->fingerprint + seed);
    *out = book;
    return OK;
}

Status book_read(const char *path, size_t max_plies, uint64_t seed, Book **out, Skips *skips,
                 Error *err) {
    Book *book = calloc(1, sizeof *book);
    if (!book) return error_no_memory(err);
    Input *input = NULL;
    Status status = input_open(path, &input, err);
    if (status == OK) status = read_file(book, input, max_plies, skips, err);
    input_close(input);
    return finish(book, status, seed, out, err);
}

Status book_built_in(bool chess960, uint64_t seed, Book **out, Error *err) {
    Book *book = calloc(1, sizeof *book);
    if (!book) return error_no_memory(err);
    book->extends = true;
    Status status = chess960 ? OK : add_built_in_lines(book, err);
    for (int number = 0; chess960 && number < 960 && status == OK; number++)
        status = add_chess960_start(book, number, err);
    return finish(book, status, seed, out, err);
}

void book_free(Book *book) {
    if (!book) return;
    game_free(&book->scratch);
    free(book->openings);
    free(book->moves);
    free(book);
}

/* A quiet move to a square that the opponent does not attack, if there is one. */
static Status push_random_move(Game *game, Rng *rng, Error *err) {
    const Board *board = game_board(game);
    const Bitboard attacked =
        board_attacked_by(board, color_other(board_side(board)), board_occupied(board));
    MoveList list;
    movegen_legal(board, &list);
    rng_shuffle(rng, list.moves, (size_t)list.count, sizeof(Move));
    for (int i = 0; i < list.count; i++) {
        const Move move = list.moves[i];
        if (!move_is_capture(board, move) && !bb_has(attacked, move_to(move)))
            return game_push(game, move, err);
    }
    return OK;
}

Status book_opening(const Book *book, int64_t pair, Game *game, Error *err) {
    const Opening *opening = &book->openings[(size_t)pair % book->count];
    TRY(replay(game, &opening->start, book->moves + opening->first_move, opening->plies, err));
    if (!book->extends || (size_t)pair < book->count) return OK;
    Rng rng = rng_seeded(book->seed, (uint64_t)pair);
    TRY(push_random_move(game, &rng, err));
    return push_random_move(game, &rng, err);
}

int64_t book_capacity(const Book *book) { return book->extends ? INT64_MAX : (int64_t)book->count; }
bool book_is_chess960(const Book *book) { return book->chess960; }
uint64_t book_fingerprint(const Book *book) { return book->fingerprint; }
