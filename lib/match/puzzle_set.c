#include "match/puzzle_set.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/csv.h"
#include "base/memory.h"
#include "base/parse.h"
#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/pgn_fields.h"
#include "chess/san_parse.h"
#include "match/epd_file.h"

enum { MAX_TITLE_ROWS = 20 };

typedef struct {
    int id, fen, moves, rating, themes;
} PuzzleColumns;

static size_t keep_text(PuzzleSet *set, const char *text) {
    const size_t offset = set->text.size;
    buffer_append(&set->text, text, strlen(text) + 1);
    return offset;
}

/* A puzzle without a name is called after its line. */
static size_t keep_id(PuzzleSet *set, const char *id, uint64_t line) {
    char name[32];
    snprintf(name, sizeof name, "line %" PRIu64, line);
    return keep_text(set, *id ? id : name);
}

static Status keep_moves(PuzzleSet *set, const Move *moves, size_t count, Error *err) {
    TRY(array_reserve(&set->moves, &set->move_capacity, set->move_count + count, sizeof(Move),
                      err));
    for (size_t i = 0; i < count; i++) set->moves[set->move_count++] = moves[i];
    return OK;
}

static Status keep_puzzle(PuzzleSet *set, const Board *start, Puzzle puzzle, Error *err) {
    if (set->count == PUZZLE_MAX_COUNT)
        return error_set(err, ERR_LIMIT, "more than %d puzzles", PUZZLE_MAX_COUNT);
    TRY(array_reserve(&set->puzzles, &set->capacity, set->count + 1, sizeof puzzle, err));
    packed_from_board(&puzzle.start, start);
    puzzle.start.chess960 = board_needs_chess960(start);
    set->puzzles[set->count++] = puzzle;
    return buffer_status(&set->text, err);
}

static Status add_position(PuzzleSet *set, const char *line, uint64_t line_number, Error *err) {
    Epd epd;
    TRY(epd_parse(line, &epd, err));
    if (epd.best_count + epd.avoid_count == 0)
        return error_set(err, ERR_FORMAT, "has neither bm nor am");
    char id[128];
    if (!epd_operand(&epd, "id", id, sizeof id)) id[0] = '\0';
    Puzzle puzzle = {.first_move = set->move_count,
                     .best_count = (uint8_t)epd.best_count,
                     .avoid_count = (uint8_t)epd.avoid_count};
    puzzle.id = keep_id(set, id, line_number);
    puzzle.themes = keep_text(set, "");
    TRY(keep_moves(set, epd.best, epd.best_count, err));
    TRY(keep_moves(set, epd.avoid, epd.avoid_count, err));
    return keep_puzzle(set, &epd.board, puzzle, err);
}

static Status parse_line(Board board, const char *text, Move *line, uint8_t *plies, Error *err) {
    for (*plies = 0; *(text += strspn(text, " ")); ++*plies) {
        if (*plies == PUZZLE_MAX_PLIES)
            return error_set(err, ERR_FORMAT, "has more than %d moves", PUZZLE_MAX_PLIES);
        const size_t length = strcspn(text, " ");
        TRY(san_parse(&board, text, length, &line[*plies], err));
        board_make(&board, line[*plies]);
        text += length;
    }
    return *plies >= 2 ? OK : error_set(err, ERR_FORMAT, "needs the opponent's move and an answer");
}

/* Text pasted from a web page has no-break spaces between its words. Lasts until the next call. */
static const char *with_plain_spaces(const char *text, Buffer *out) {
    buffer_truncate(out, 0);
    for (const char *at = text; *at; at++) {
        const bool is_utf8 = strncmp(at, "\u00a0", 2) == 0;
        const bool is_latin1 = *at == '\xa0' && (at == text || isascii(at[-1]));
        buffer_putc(out, is_utf8 || is_latin1 ? ' ' : *at);
        at += is_utf8;
    }
    return buffer_text(out);
}

static Status parse_rating(const char *text, Puzzle *puzzle, Error *err) {
    puzzle->rating = pgn_parse_elo(span_of(text));
    double number; /* A spreadsheet may write 1.492E+03. */
    if (puzzle->rating == ELO_UNKNOWN && parse_double(text, &number)) {
        char digits[16];
        snprintf(digits, sizeof digits, "%.0f", fmax(-1, fmin(number, 1e9)));
        puzzle->rating = pgn_parse_elo(span_of(digits));
    }
    const bool has_digits = strpbrk(text, "123456789") != NULL;
    return puzzle->rating != ELO_UNKNOWN || !has_digits
               ? OK
               : error_set(err, ERR_FORMAT, "'%.30s' is not a rating", text);
}

static Status add_row(PuzzleSet *set, const CsvRow *row, const PuzzleColumns *columns,
                      Buffer *scratch, Error *err) {
    Board board;
    Move line[PUZZLE_MAX_PLIES];
    Puzzle puzzle = {.first_move = set->move_count};
    TRY(fen_parse(with_plain_spaces(csv_cell(row, columns->fen), scratch), &board, err));
    TRY(parse_line(board, with_plain_spaces(csv_cell(row, columns->moves), scratch), line,
                   &puzzle.plies, err));
    TRY(parse_rating(csv_cell(row, columns->rating), &puzzle, err));
    puzzle.id = keep_id(set, csv_cell(row, columns->id), row->line);
    puzzle.themes = keep_text(set, with_plain_spaces(csv_cell(row, columns->themes), scratch));
    TRY(buffer_status(scratch, err));
    TRY(keep_moves(set, line, puzzle.plies, err));
    return keep_puzzle(set, &board, puzzle, err);
}

/* A damaged entry costs only itself. */
static Status skip_if_damaged(PuzzleSet *set, Status status, const Error *err) {
    if (status != ERR_FORMAT) return status;
    skips_add(&set->skips, err);
    return OK;
}

static Status read_positions(PuzzleSet *set, Input *input, size_t max_count, Error *err) {
    while (set->count < max_count) {
        char *line;
        TRY(epd_next_line(input, &line, err));
        if (!line) break;
        const uint64_t number = input_line_number(input);
        const Status status = error_prefix(err, add_position(set, line, number, err), "%s:%" PRIu64,
                                           input_name(input), number);
        TRY(skip_if_damaged(set, status, err));
    }
    return OK;
}

static bool read_header(const CsvRow *row, PuzzleColumns *columns) {
    *columns = (PuzzleColumns){csv_find_column(row, "PuzzleId"), csv_find_column(row, "FEN"),
                               csv_find_column(row, "Moves"), csv_find_column(row, "Rating"),
                               csv_find_column(row, "Themes")};
    return columns->fen >= 0 && columns->moves >= 0;
}

/* A damaged FEN passes too, so that its row is reported and not taken for a title. */
static bool has_eight_ranks(const char *text) {
    int slashes = 0;
    for (; *text; text++) slashes += *text == '/';
    return slashes == 7;
}

/* Without a header, a row is in Lichess's order, or starts at the FEN. */
static bool guess_columns(const CsvRow *row, PuzzleColumns *columns) {
    const bool has_id = has_eight_ranks(csv_cell(row, 1));
    *columns = has_id ? (PuzzleColumns){0, 1, 2, 3, 7} : (PuzzleColumns){-1, 0, 1, 2, -1};
    return has_id || has_eight_ranks(csv_cell(row, 0));
}

static Status refuse_columns(const char *name, const char *first_row, Error *err) {
    return error_set(
        err, ERR_FORMAT,
        "%s: neither EPD, nor a CSV with the columns FEN and Moves; its first row has: %s", name,
        *first_row ? first_row : "nothing");
}

/* Leaves *row at the first puzzle if there is no header, and otherwise NULL. */
static Status find_columns(CsvReader *reader, const char *name, PuzzleColumns *columns,
                           const CsvRow **row, Error *err) {
    char first_row[200] = "";
    for (int tried = 0; tried < MAX_TITLE_ROWS; tried++) {
        const Status status = csv_read(reader, row, err);
        if (status == ERR_FORMAT)
            return error_prefix(err, status, "neither EPD nor a CSV of puzzles");
        TRY(status);
        if (!*row) break;
        if (guess_columns(*row, columns)) return OK;
        if (read_header(*row, columns)) {
            *row = NULL;
            return OK;
        }
        for (size_t i = 0, used = 0; tried == 0 && i < (*row)->count; i++, used = strlen(first_row))
            snprintf(first_row + used, sizeof first_row - used, "%s%.30s", i ? ", " : "",
                     (*row)->cells[i]);
    }
    return refuse_columns(name, first_row, err);
}

static Status read_rows(PuzzleSet *set, CsvReader *reader, const char *name, size_t max_count,
                        Error *err) {
    PuzzleColumns columns = {0};
    const CsvRow *row;
    TRY(find_columns(reader, name, &columns, &row, err));
    Buffer scratch = {0};
    Status status = OK;
    for (; status == OK && set->count < max_count; row = NULL) {
        if (!row) status = csv_read(reader, &row, err);
        if (status == OK && !row) break;
        if (status == ERR_LIMIT) status = ERR_FORMAT; /* One row was too large. */
        if (status == OK)
            status = error_prefix(err, add_row(set, row, &columns, &scratch, err), "%s:%" PRIu64,
                                  name, row->line);
        status = skip_if_damaged(set, status, err);
    }
    buffer_free(&scratch);
    return status;
}

static Status read_file(PuzzleSet *set, Input *input, size_t max_count, Error *err) {
    bool is_epd;
    TRY(epd_detect(input, &is_epd, err));
    if (is_epd) return read_positions(set, input, max_count, err);
    CsvReader *reader;
    TRY(csv_reader_open(input, &reader, err));
    const Status status = read_rows(set, reader, input_name(input), max_count, err);
    csv_reader_close(reader);
    return status;
}

Status puzzle_set_read(const char *path, size_t max_count, PuzzleSet *set, Error *err) {
    *set = (PuzzleSet){0};
    Input *input;
    TRY(input_open(path, &input, err));
    Status status = read_file(set, input, max_count ? max_count : SIZE_MAX, err);
    if (status == OK && set->count == 0)
        status = skips_refuse_file(&set->skips, input_name(input), "puzzle", err);
    input_close(input);
    if (status != OK) puzzle_set_free(set);
    return status;
}

void puzzle_set_free(PuzzleSet *set) {
    free(set->puzzles);
    free(set->moves);
    buffer_free(&set->text);
    *set = (PuzzleSet){0};
}
