/* The text forms of two trainers' data: bullet's "FEN | score | result", and Stockfish's .plain. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "chess/fen.h"
#include "pgn2bin/formats/cells.h"
#include "pgn2bin/formats/sniff.h"
#include "pgn2bin/formats/table.h"

enum { COLUMN_FEN, COLUMN_SCORE, COLUMN_RESULT, COLUMN_MOVE, COLUMN_COUNT, CELL_BYTES = 128 };

typedef char Cells[COLUMN_COUNT][CELL_BYTES];

/* What does not fit is no FEN or number in any case, and is refused as such. */
static void set_cell(char cell[CELL_BYTES], TextSpan text) {
    const size_t length = MIN(text.length, CELL_BYTES - 1);
    memcpy(cell, text.text, length);
    cell[length] = '\0';
}

static void add_cells(Buffer *rows, uint64_t line, Cells cells) {
    rows_add(rows, line, (const char *[]){cells[0], cells[1], cells[2], cells[3]}, COLUMN_COUNT);
}

static Status open_table(OpenInput *in, TableReader table, Error *err) {
    int *column = table.layout.columns.column;
    columns_clear(&table.layout.columns, COLUMN_COUNT);
    column[TAG_FEN] = COLUMN_FEN;
    column[FIELD_EVAL] = COLUMN_SCORE;
    column[TAG_RESULT] = COLUMN_RESULT;
    column[FIELD_MOVES] = COLUMN_MOVE;
    table.layout.has_engine_scores = true;
    if (!(in->state = malloc(sizeof table))) return error_no_memory(err);
    *(TableReader *)in->state = table;
    return OK;
}

static bool recognises_bullet(TextSpan start) {
    for (int i = 0; i < SNIFF_TITLE_LINES && start.length > 0; i++) {
        TextSpan line = span_take_until(&start, "\n");
        const TextSpan fen = span_take_until(&line, "|");
        Board board;
        if (line.length > 0 && fen_parse_span(fen.text, fen.length, &board, NULL, NULL) == OK)
            return true;
    }
    return false;
}

static Status read_bullet_row(TableReader *table, Input *input, Buffer *rows, Error *err) {
    char *line;
    TRY(read_filled_line(input, &line, err));
    if ((table->at_end = !line)) return OK;
    TextSpan rest = span_of(line);
    Cells cells = {""};
    for (int i = 0; i <= COLUMN_RESULT; i++)
        set_cell(cells[i], cell_unwrap(span_take_until(&rest, "|")));
    if (!cells[COLUMN_RESULT][0] || span_trim(rest).length > 0)
        return error_set(err, ERR_FORMAT, "%s:%" PRIu64 ": wanted FEN | SCORE | RESULT",
                         input_name(input), input_line_number(input));
    add_cells(rows, input_line_number(input), cells);
    return OK;
}

static Status open_bullet(OpenInput *in, Error *err) {
    return open_table(in, (TableReader){read_bullet_row, {.zero = ZERO_IS_LOSS}}, err);
}

static bool recognises_plain(TextSpan start) {
    TextSpan line = sniff_first_line(start);
    Board board;
    return span_take_prefix(&line, "fen ") &&
           fen_parse_span(line.text, line.length, &board, NULL, NULL) == OK;
}

/* A position is a line for each key, and then "e". Its ply is in the FEN too. */
static Status read_plain_row(TableReader *table, Input *input, Buffer *rows, Error *err) {
    static const char *const keys[] = {"fen", "score", "result", "move", "ply"};
    Cells cells = {""};
    uint64_t first_line = 0;
    unsigned seen = 0;
    bool is_sound = true;
    for (char *line;;) {
        TRY(read_filled_line(input, &line, err));
        if ((table->at_end = !line)) break;
        TextSpan value = span_of(line);
        const TextSpan key = span_take_word(&value);
        if (!first_line) first_line = input_line_number(input);
        if (span_is(key, "e")) break;
        size_t i = 0;
        while (i < COUNT_OF(keys) && !span_is(key, keys[i])) i++;
        is_sound &= i < COUNT_OF(keys) && !(seen >> i & 1);
        seen |= 1u << i;
        if (i < COLUMN_COUNT) set_cell(cells[i], span_trim(value));
    }
    if (first_line && (table->at_end || !is_sound || !cells[COLUMN_FEN][0]))
        return error_set(err, ERR_FORMAT,
                         "%s:%" PRIu64
                         ": wanted one line each of fen, move, score, ply and result, and then e",
                         input_name(input), first_line);
    if (first_line) add_cells(rows, first_line, cells);
    return OK;
}

static Status open_plain(OpenInput *in, Error *err) {
    const TableLayout layout = {
        .unit = UNIT_CP, .eval_side = SIDE_MOVER, .result_side = SIDE_MOVER, .zero = ZERO_IS_DRAW};
    return open_table(in, (TableReader){read_plain_row, layout}, err);
}

const InputFormat format_bullet_text = {
    .recognises = recognises_bullet, .open = open_bullet, .take = table_take, .parse = table_parse};
const InputFormat format_plain = {
    .recognises = recognises_plain, .open = open_plain, .take = table_take, .parse = table_parse};
