#include "pgn2bin/formats/row_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "chess/epd.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/pgn_chunk.h"

enum { MAX_TITLE_ROWS = 50 };

struct RowReader {
    Input *input;
    CsvReader *csv; /* NULL for EPD. */
    Columns columns;
    const CsvRow *first_row; /* Read while seeking a header that the file turned out to lack. */
};

/* How a row starts in a run. Its fields follow, with the moves last. */
typedef struct {
    uint64_t line;
    Fate fate;
    bool is_puzzle;
} RowHead;

static void append_row(Buffer *rows, RowHead head, const char *const fields[FIELD_COUNT]) {
    static const char padding[PGN_PADDING];
    buffer_append(rows, &head, sizeof head);
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (field != FIELD_MOVES && fields[field]) buffer_puts(rows, fields[field]);
        buffer_putc(rows, '\0');
    }
    if (fields[FIELD_MOVES]) buffer_puts(rows, fields[FIELD_MOVES]);
    buffer_append(rows, padding, sizeof padding);
}

bool table_next_row(const Buffer *rows, size_t *offset, TableRow *row) {
    if (*offset == rows->size) return false;
    RowHead head;
    memcpy(&head, rows->data + *offset, sizeof head);
    *row = (TableRow){head.line, head.fate, head.is_puzzle};
    const char *at = rows->data + *offset + sizeof head;
    for (int field = 0; field < FIELD_COUNT; at += row->field[field++].length + 1)
        row->field[field] = span_of(at);
    row->field[FIELD_MOVES] = span_of(at);
    *offset = (size_t)(at - rows->data) + row->field[FIELD_MOVES].length + PGN_PADDING;
    return true;
}

static void append_damage(Buffer *rows, Fate fate, const Error *damage) {
    const char *const fields[FIELD_COUNT] = {[FIELD_MOVES] = damage->message};
    append_row(rows, (RowHead){.fate = fate}, fields);
}

static void list_cells(const CsvRow *row, Buffer *list) {
    buffer_truncate(list, 0);
    for (size_t i = 0; i < row->count; i++)
        buffer_printf(list, "%s%.40s", i > 0 ? ", " : "", row->cells[i]);
}

/* Passes over any title. `found` gets the widest row's cells, as the likeliest header. */
static Status find_columns(RowReader *table, Buffer *found, Error *err) {
    size_t widest = 0;
    for (int i = 0; i < MAX_TITLE_ROWS; i++) {
        const CsvRow *row;
        const Status status = csv_read(table->csv, &row, err);
        if (status == ERR_FORMAT) continue;
        TRY(status);
        if (!row) break;
        if (columns_from_header(row, &table->columns)) return OK;
        /* Values under a header that we cannot read might mean anything. */
        if (widest < MAX(row->count, 2) && columns_from_values(row, &table->columns)) {
            table->first_row = row;
            return OK;
        }
        size_t filled = 0;
        for (size_t cell = 0; cell < row->count; cell++) filled += row->cells[cell][0] != '\0';
        if (filled > widest) list_cells(row, found);
        widest = MAX(widest, filled);
    }
    return error_prefix(err, columns_missing(buffer_text(found), err), "%s",
                        input_name(table->input));
}

Status table_open(Input *input, Content content, RowReader **out, Error *err) {
    RowReader *table = *out = calloc(1, sizeof *table);
    if (!table) return error_no_memory(err);
    table->input = input;
    if (content == CONTENT_EPD) return OK;
    Buffer found = {0};
    Status status = csv_reader_open(input, &table->csv, err);
    if (status == OK) status = find_columns(table, &found, err);
    buffer_free(&found);
    if (status == OK) return OK;
    table_close(table);
    *out = NULL;
    return status;
}

void table_close(RowReader *table) {
    if (!table) return;
    csv_reader_close(table->csv);
    free(table);
}

/* Joined files and paged exports repeat the header, perhaps in another order. */
static bool take_new_header(RowReader *table, const CsvRow *row) {
    for (size_t i = 0; i < row->count; i++) {
        if (!columns_name_is_essential(span_of(row->cells[i]))) continue;
        Columns columns;
        size_t named = 0, named_before = 0;
        columns_from_header(row, &columns);
        for (int field = 0; field < FIELD_COUNT; field++) {
            named += columns.column[field] >= 0;
            named_before += table->columns.column[field] >= 0;
        }
        /* A player may well be called "an". */
        if (named < MIN(named_before, 3)) return false;
        table->columns = columns;
        return true;
    }
    return false;
}

static Status read_csv_row(RowReader *table, Buffer *rows, bool *found, Error *err) {
    const CsvRow *row = table->first_row;
    table->first_row = NULL;
    if (!row) TRY(csv_read(table->csv, &row, err));
    *found = row != NULL;
    if (!row || take_new_header(table, row)) return OK;
    const Columns *columns = &table->columns;
    for (size_t i = columns->width; i < row->count; i++)
        if (row->cells[i][0])
            return error_set(err, ERR_FORMAT,
                             "%s:%" PRIu64 ": the row has %zu cells and the header %zu; "
                             "quote any cell that holds the delimiter",
                             input_name(table->input), row->line, row->count, columns->width);
    const char *fields[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++)
        fields[field] = csv_cell(row, columns->column[field]);
    append_row(rows, (RowHead){row->line, FATE_KEPT, columns->is_puzzle}, fields);
    return OK;
}

static Status read_epd_row(RowReader *table, Buffer *rows, bool *found, Error *err) {
    char *line;
    TRY(input_read_line(table->input, &line, err));
    *found = line != NULL;
    if (!line || !*(line += strspn(line, " \t")) || *line == '#') return OK;
    const uint64_t number = input_line_number(table->input);
    Epd epd;
    if (epd_parse(line, &epd, err) != OK)
        return error_prefix(err, ERR_FORMAT, "%s:%" PRIu64, input_name(table->input), number);
    /* Only the line itself shows whether rook files were named, and so whether it is Chess960. */
    Board start;
    bool chess960;
    TRY(pgn_parse_start((TextSpan){line, (size_t)(epd.operations - line)}, VARIANT_UNSTATED, &start,
                        &chess960, err));
    char fen[FEN_SIZE], best[MOVE_TEXT_SIZE] = "", score[EVAL_TEXT_SIZE] = "";
    fen_write(&epd.board, fen);
    if (epd.best_count > 0) move_to_uci(epd.best[0], true, best);
    if (epd_operand(&epd, "ce", score, sizeof score)) { /* From the mover's side. */
        const WhiteEval eval = pgn_parse_eval(span_of(score), 1, board_side(&epd.board));
        eval_to_text(eval == EVAL_NONE || epd.board.side == WHITE ? eval : (WhiteEval)-eval, score);
    }
    const char *const fields[FIELD_COUNT] = {[TAG_FEN] = fen,
                                             [TAG_VARIANT] = chess960 ? "Chess960" : NULL,
                                             [FIELD_BEST] = best,
                                             [FIELD_EVAL] = score};
    append_row(rows, (RowHead){.line = number}, fields);
    return OK;
}

Status table_read(RowReader *table, Buffer *rows, Error *err) {
    buffer_truncate(rows, 0);
    for (bool found = true; found && rows->size < PGN_CHUNK_BYTES && !rows->failed;) {
        const Status status = table->csv ? read_csv_row(table, rows, &found, err)
                                         : read_epd_row(table, rows, &found, err);
        if (status == ERR_LIMIT)
            append_damage(rows, FATE_TOO_LARGE, err);
        else if (status == ERR_FORMAT && input_lost_line(table->input))
            append_damage(rows, FATE_CUT_SHORT, err);
        else if (status == ERR_FORMAT)
            append_damage(rows, FATE_BAD_ROW, err);
        else
            TRY(status);
    }
    return buffer_status(rows, err);
}
