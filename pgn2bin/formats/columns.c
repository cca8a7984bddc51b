#include "pgn2bin/formats/columns.h"

#include <string.h>

#include "base/csv.h"
#include "base/parse.h"

enum { MAX_NAMES = 12, ROLE_IGNORE = FIELD_COUNT };

/* For each field, its names in order of preference. Any of them also serves as its role. */
static const char *const names[FIELD_COUNT][MAX_NAMES] = {
    [TAG_EVENT] = {"Event"},
    [TAG_SITE] = {"Site"},
    [TAG_DATE] = {"Date"},
    [TAG_UTC_DATE] = {"UTCDate"},
    [TAG_WHITE] = {"White", "white_id", "white_username", "white_player", "white_name"},
    [TAG_BLACK] = {"Black", "black_id", "black_username", "black_player", "black_name"},
    [TAG_RESULT] = {"Result", "winner", "outcome", "game_result", "wdl"},
    [TAG_WHITE_ELO] = {"WhiteElo", "white_rating", "w_rating", "w_elo", "elo_white",
                       "rating_white"},
    [TAG_BLACK_ELO] = {"BlackElo", "black_rating", "b_rating", "b_elo", "elo_black",
                       "rating_black"},
    [TAG_WHITE_TITLE] = {"WhiteTitle"},
    [TAG_BLACK_TITLE] = {"BlackTitle"},
    [TAG_TIME_CONTROL] = {"TimeControl"},
    [TAG_VARIANT] = {"Variant", "rules"},
    [TAG_FEN] = {"FEN"},
    [TAG_GAME_ID] = {"game_id", "PuzzleId", "game", "game_number", "game_index", "id"},
    [TAG_URL] = {"LichessURL", "GameURL", "url", "link"},
    [FIELD_MOVES] = {"AN", "pgn", "movetext", "moves", "move", "move_uci", "move_san", "next_move",
                     "played_move"},
    [FIELD_EVAL] = {"Evaluation", "eval", "cp", "centipawns", "eval_cp", "score_cp", "cp_score",
                    "score"},
    [FIELD_MATE] = {"mate", "mate_in", "eval_mate", "score_mate"},
    [FIELD_BEST] = {"best", "best_move", "line", "pv", "best_line"},
    [FIELD_DEPTH] = {"depth"},
    [FIELD_CLOCK] = {"clock"},
    [FIELD_SPEED] = {"speed", "time_class"},
    [FIELD_MINUTES] = {"increment_code"},
    [FIELD_PLY] = {"ply"},
    [FIELD_PUZZLE] = {"PuzzleId", "Themes", "Rating"},
};

static bool is_name_of(int field, TextSpan name) {
    for (int i = 0; i < MAX_NAMES && names[field][i]; i++)
        if (csv_name_is(name.text, name.length, names[field][i])) return true;
    return false;
}

/* The field of "ROLE=NAME", or -1. */
static int role_of(const char *stated) {
    const TextSpan role = {stated, strcspn(stated, "=")};
    if (!stated[role.length]) return -1;
    for (int field = 0; field < FIELD_PUZZLE; field++)
        if (is_name_of(field, role)) return field;
    return span_is(role, "ignore") ? ROLE_IGNORE : -1;
}

Status columns_check_options(const OptionList *stated, Error *err) {
    for (size_t i = 0; i < stated->count; i++)
        if (role_of(stated->items[i]) < 0)
            return error_set(
                err, ERR_USAGE,
                "--column %s: write ROLE=NAME, with a role such as fen, moves, eval, mate, "
                "best, result, game, white_elo, black_elo or ignore",
                stated->items[i]);
    return OK;
}

bool columns_name_is_essential(TextSpan name) {
    return is_name_of(FIELD_MOVES, name) || is_name_of(TAG_FEN, name);
}

void columns_clear(Columns *columns, size_t width) {
    *columns = (Columns){.width = width};
    for (int field = 0; field < FIELD_COUNT; field++) columns->column[field] = -1;
}

static int find_column(const TextRow *header, const char *name) {
    const char *cell = header->cells;
    for (int i = 0; i < (int)header->count; i++, cell += strlen(cell) + 1)
        if (csv_name_is(cell, strlen(cell), name)) return i;
    return -1;
}

static int find_stated(const TextRow *header, const char *stated) {
    const char *name = strchr(stated, '=') + 1;
    const int column = find_column(header, name);
    int64_t number;
    return column < 0 && parse_i64(name, &number) && number >= 1 && number <= CSV_MAX_COLUMNS
               ? (int)number - 1
               : column;
}

int columns_field_at(const Columns *columns, int column) {
    for (int field = 0; field < FIELD_COUNT; field++)
        if (columns->column[field] == column) return field;
    return -1;
}

bool columns_is_named(const TextRow *header, const Columns *columns, int field, const char *name) {
    const TextSpan cell = row_cell(header, columns->column[field]);
    return csv_name_is(cell.text, cell.length, name);
}

bool columns_is_ignored(const TextRow *header, const OptionList *stated, int column) {
    for (size_t i = 0; i < stated->count; i++)
        if (role_of(stated->items[i]) == ROLE_IGNORE &&
            find_stated(header, stated->items[i]) == column)
            return true;
    return false;
}

Status columns_apply_stated(const TextRow *header, const OptionList *stated, Columns *columns,
                            Error *err) {
    for (size_t i = 0; i < stated->count; i++) {
        const int role = role_of(stated->items[i]), column = find_stated(header, stated->items[i]);
        if (column < 0 && role == ROLE_IGNORE) continue;
        if (column < 0 || (size_t)column >= columns->width)
            return error_set(err, ERR_FORMAT, "there is no column for --column %s",
                             stated->items[i]);
        for (int field; (field = columns_field_at(columns, column)) >= 0;)
            columns->column[field] = -1;
        if (role < 0 || role == ROLE_IGNORE) continue;
        columns->column[role] = column;
        columns->stated |= 1u << role;
    }
    return OK;
}

bool columns_from_header(const TextRow *header, const OptionList *stated, Columns *columns) {
    int *column = columns->column;
    columns_clear(columns, header->count);
    for (int field = 0; field < FIELD_COUNT; field++)
        for (int i = 0; i < MAX_NAMES && names[field][i] && column[field] < 0; i++)
            column[field] = find_column(header, names[field][i]);
    /* Beside whole PGN, as in Chess.com's exports, a FEN is where the game ended. */
    if (columns_is_named(header, columns, FIELD_MOVES, "pgn")) column[TAG_FEN] = -1;
    for (size_t i = 0; i < stated->count; i++) {
        const int role = role_of(stated->items[i]);
        if ((role == FIELD_MOVES || role == TAG_FEN) &&
            find_column(header, strchr(stated->items[i], '=') + 1) >= 0)
            return true;
    }
    return column[FIELD_MOVES] >= 0 || column[TAG_FEN] >= 0;
}
