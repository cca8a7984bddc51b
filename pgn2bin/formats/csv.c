/* Tables as spreadsheets and pandas save them. */
#include "base/csv.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "chess/fen.h"
#include "pgn2bin/formats/sniff.h"
#include "pgn2bin/formats/table.h"

enum { MAX_TITLE_ROWS = 50 };

typedef struct {
    TableReader table;
    const OptionList *stated;
    CsvReader *csv;
    const CsvRow *first_row; /* Read while seeking the header. */
} CsvTable;

static bool recognises(TextSpan start) { return sniff_content(start) == CONTENT_CSV; }

static TextRow copy_row(const CsvRow *from, Buffer *buffer) {
    TextRow row = {0};
    buffer_truncate(buffer, 0);
    rows_add(buffer, from->line, from->cells, from->count);
    rows_next(buffer, &(size_t){0}, &row);
    return row;
}

static size_t count_filled(const CsvRow *row, bool *has_fen) {
    size_t filled = 0;
    Board board;
    *has_fen = false;
    for (size_t i = 0; i < row->count; i++) {
        filled += row->cells[i][0] != '\0';
        *has_fen |= fen_parse(row->cells[i], &board, NULL) == OK;
    }
    return filled;
}

static Status refuse_columns(const Buffer *likeliest, Error *err) {
    Buffer found = {0};
    TextRow header = {0};
    rows_next(likeliest, &(size_t){0}, &header);
    for (int i = 0; i < (int)header.count; i++)
        buffer_printf(&found, "%s%.40s", i > 0 ? ", " : "", row_cell(&header, i).text);
    error_set(err, ERR_FORMAT,
              "no column holds games or positions: wanted AN, moves, movetext, pgn or FEN, but "
              "found %.700s; "
              "name one with --column moves=NAME or fen=NAME",
              buffer_text(&found));
    buffer_free(&found);
    return ERR_FORMAT;
}

/* Passes over any title. A header that names nothing known is the row before the first FEN, if it
 * is as wide. `header` is left empty if there is none. */
static Status find_header(CsvTable *file, Buffer *header, Buffer *widest, Error *err) {
    size_t most_filled = 0, last_filled = 0;
    TextRow last = {0};
    for (int i = 0; i < MAX_TITLE_ROWS; i++) {
        const CsvRow *row;
        Columns columns;
        bool has_fen;
        const Status status = csv_read(file->csv, &row, err);
        if (status == ERR_FORMAT) continue;
        TRY(status);
        if (!row) break;
        const size_t filled = count_filled(row, &has_fen);
        if (has_fen) {
            file->first_row = row;
            if (last.count < row->count || last_filled + 1 < filled) buffer_truncate(header, 0);
            return OK;
        }
        last = copy_row(row, header);
        if (columns_from_header(&last, file->stated, &columns)) return OK;
        if (filled > most_filled) copy_row(row, widest);
        most_filled = MAX(most_filled, last_filled = filled);
    }
    return refuse_columns(widest, err);
}

static size_t count_named(const Columns *columns) {
    size_t named = 0;
    for (int field = 0; field < FIELD_COUNT; field++) named += columns->column[field] >= 0;
    return named;
}

static bool repeats_header(const TextRow *header, const CsvRow *row) {
    const char *name = header->cells;
    for (size_t i = 0; i < header->count; i++, name += strlen(name) + 1)
        if (strcmp(csv_cell(row, (int)i), name) != 0) return false;
    return header->count > 0;
}

/* Joined files and paged exports repeat the header, perhaps in another order. */
static bool take_header(CsvTable *file, const CsvRow *row) {
    TableReader *table = &file->table;
    TextRow header = {0};
    rows_next(&table->header, &(size_t){0}, &header);
    if (repeats_header(&header, row)) return true;
    size_t i = 0;
    while (i < row->count && !(is_letter(row->cells[i][0]) && strnlen(row->cells[i], 16) < 16 &&
                               columns_name_is_essential(span_of(row->cells[i]))))
        i++;
    if (i == row->count) return false;
    Columns columns;
    header = copy_row(row, &table->next_header);
    columns_from_header(&header, file->stated, &columns);
    /* A player may well be called "an". */
    if (count_named(&columns) < MIN(count_named(&table->layout.columns), 3))
        buffer_truncate(&table->next_header, 0);
    return table->next_header.size > 0;
}

static Status read_row(TableReader *table, Input *input, Buffer *rows, Error *err) {
    CsvTable *file = (CsvTable *)table;
    const CsvRow *row = file->first_row;
    file->first_row = NULL;
    if (!row) TRY(csv_read(file->csv, &row, err));
    table->at_end = !row;
    if (!row || take_header(file, row)) return OK;
    const size_t width = table->layout.columns.width;
    for (size_t i = width; i < row->count; i++)
        if (row->cells[i][0])
            return error_set(err, ERR_FORMAT,
                             "%s:%" PRIu64 ": the row has %zu cells and the header %zu; "
                             "quote any cell that holds the delimiter",
                             input_name(input), row->line, row->count, width);
    rows_add(rows, row->line, row->cells, row->count);
    return OK;
}

static Status open_csv(OpenInput *in, Error *err) {
    CsvTable *file = in->state = calloc(1, sizeof *file);
    if (!file) return error_no_memory(err);
    file->table.read_row = read_row;
    file->stated = &in->options->columns;
    columns_clear(&file->table.layout.columns, CSV_MAX_COLUMNS);
    TRY(csv_reader_open(in->input, &file->csv, err));
    Buffer widest = {0};
    const Status status = find_header(file, &file->table.next_header, &widest, err);
    buffer_free(&widest);
    if (status == ERR_FORMAT) return error_prefix(err, status, "%s", input_name(in->input));
    return status == OK ? buffer_status(&file->table.next_header, err) : status;
}

static void close_csv(OpenInput *in) {
    CsvTable *file = in->state;
    if (!file) return;
    csv_reader_close(file->csv);
    table_free(&file->table);
    free(file);
}

const InputFormat format_csv = {.recognises = recognises,
                                .open = open_csv,
                                .close = close_csv,
                                .take = table_take,
                                .parse = table_parse};
