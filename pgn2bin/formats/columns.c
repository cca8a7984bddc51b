#include "pgn2bin/formats/columns.h"

#include <string.h>

#include "chess/fen.h"
#include "chess/san_parse.h"

enum { MAX_NAMES = 6 };

/* For each field, its names in order of preference. */
static const char *const names[FIELD_COUNT][MAX_NAMES] = {
    [TAG_EVENT] = {"Event"},
    [TAG_SITE] = {"Site"},
    [TAG_DATE] = {"Date"},
    [TAG_UTC_DATE] = {"UTCDate"},
    [TAG_WHITE] = {"White", "white_id", "white_username"},
    [TAG_BLACK] = {"Black", "black_id", "black_username"},
    [TAG_RESULT] = {"Result", "winner"},
    [TAG_WHITE_ELO] = {"WhiteElo", "white_rating"},
    [TAG_BLACK_ELO] = {"BlackElo", "black_rating"},
    [TAG_WHITE_TITLE] = {"WhiteTitle"},
    [TAG_BLACK_TITLE] = {"BlackTitle"},
    [TAG_TIME_CONTROL] = {"TimeControl"},
    [TAG_VARIANT] = {"Variant", "rules"},
    [TAG_FEN] = {"FEN"},
    [TAG_GAME_ID] = {"game_id", "PuzzleId", "game", "id"},
    [TAG_URL] = {"LichessURL", "GameURL", "url", "link"},
    [FIELD_MOVES] = {"AN", "pgn", "movetext", "moves", "move"},
    [FIELD_EVAL] = {"Evaluation", "eval", "cp"},
    [FIELD_BEST] = {"best", "best_move"},
    [FIELD_SPEED] = {"speed", "time_class"},
    [FIELD_MINUTES] = {"increment_code"},
    [FIELD_PUZZLE] = {"PuzzleId", "Themes", "Rating"},
};

static bool is_name_of(int field, TextSpan name) {
    for (int i = 0; i < MAX_NAMES && names[field][i]; i++)
        if (csv_name_is(name.text, name.length, names[field][i])) return true;
    return false;
}

bool columns_name_is_essential(TextSpan name) {
    return is_name_of(FIELD_MOVES, name) || is_name_of(TAG_FEN, name);
}

static void clear(Columns *columns, size_t width) {
    *columns = (Columns){.width = width};
    for (int field = 0; field < FIELD_COUNT; field++) columns->column[field] = -1;
}

bool columns_from_header(const CsvRow *row, Columns *columns) {
    int *column = columns->column;
    clear(columns, row->count);
    for (int field = 0; field < FIELD_COUNT; field++)
        for (int i = 0; i < MAX_NAMES && names[field][i] && column[field] < 0; i++)
            column[field] = csv_find_column(row, names[field][i]);
    /* Beside whole PGN, as in Chess.com's exports, a FEN is where the game ended. */
    if (column[FIELD_MOVES] >= 0 && column[FIELD_MOVES] == csv_find_column(row, "pgn"))
        column[TAG_FEN] = -1;
    columns->is_puzzle =
        column[TAG_FEN] >= 0 && column[FIELD_MOVES] >= 0 && column[FIELD_PUZZLE] >= 0;
    return column[FIELD_MOVES] >= 0 || column[TAG_FEN] >= 0;
}

bool columns_from_values(const CsvRow *row, Columns *columns) {
    Board board;
    SanWord word;
    int fen = 0;
    while (fen < (int)row->count && fen_parse(row->cells[fen], &board, NULL) != OK) fen++;
    if (fen == (int)row->count) return false;
    const char *next = csv_cell(row, fen + 1);
    clear(columns, CSV_MAX_COLUMNS);
    columns->column[TAG_FEN] = fen;
    columns->is_puzzle = san_read_word(next, strcspn(next, " "), &word);
    if (columns->is_puzzle)
        columns->column[FIELD_MOVES] = fen + 1;
    else if (row->count == 2 && pgn_parse_eval(span_of(next), 1, WHITE) != EVAL_NONE)
        columns->column[FIELD_EVAL] = 1;
    else
        return row->count == 1;
    return true;
}

Status columns_missing(const char *found, Error *err) {
    return error_set(err, ERR_FORMAT,
                     "no column holds games or positions: wanted AN, moves, movetext, pgn or FEN, "
                     "but found %.700s",
                     found);
}
