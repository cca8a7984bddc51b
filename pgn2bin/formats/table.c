/* Cuts a table into batches, never between the rows of one game. */
#include "pgn2bin/formats/table.h"

#include <stdio.h>
#include <string.h>

#include "chess/fen.h"
#include "pgn2bin/formats/chain.h"

enum { MAX_BATCH_BYTES = 8 << 20 };

void table_free(TableReader *table) {
    buffer_free(&table->header);
    buffer_free(&table->next_header);
}

static bool has_row(const TableReader *table) {
    return !table->at_end && table->next_header.size == 0;
}

/* Moves *last to the row that is added, if one is. */
static Status add_row(TableReader *table, Input *input, Buffer *rows, size_t *last, Error *err) {
    const size_t size = rows->size;
    const Status status = table->read_row(table, input, rows, err);
    if (status != OK) TRY(rows_add_failure(rows, input, status, err));
    if (rows->size > size) *last = size;
    return buffer_status(rows, err);
}

static bool may_follow_on(const TableLayout *layout, const Buffer *rows, size_t first,
                          size_t second) {
    const int *column = layout->columns.column;
    TextRow pair[2];
    Board boards[2];
    if (layout->is_puzzle || !rows_next(rows, &first, &pair[0]) ||
        !rows_next(rows, &second, &pair[1]))
        return false;
    for (int i = 0; i < 2; i++)
        if (fen_parse(row_cell(&pair[i], column[TAG_FEN]).text, &boards[i], NULL) != OK)
            return false;
    const TextSpan id = row_cell(&pair[0], column[TAG_GAME_ID]);
    return (layout->has_game_ids && id.length > 0 &&
            strcmp(id.text, row_cell(&pair[1], column[TAG_GAME_ID]).text) == 0) ||
           boards_match(&boards[0], &boards[1]) ||
           move_between(&boards[0], &boards[1]) != MOVE_NONE;
}

static Status read_to_a_break(TableReader *table, OpenInput *in, Buffer *rows, size_t last,
                              Error *err) {
    while (has_row(table) && rows->size < MAX_BATCH_BYTES) {
        const size_t before = last;
        TRY(add_row(table, in->input, rows, &last, err));
        if (last == before || may_follow_on(&table->layout, rows, before, last)) continue;
        buffer_append(&in->carry, rows->data + last, rows->size - last);
        buffer_truncate(rows, last);
        break;
    }
    return OK;
}

/* Puts the names of the columns that will not be read in `unread`, as rows. */
static Status settle(TableReader *table, const OpenInput *in, const Buffer *rows, Buffer *unread,
                     Error *err) {
    TableStart start = {.rows = rows, .first = sizeof(TableHead), .options = in->options};
    TextRow first = {0};
    rows_next(&table->header, &(size_t){0}, &start.header);
    if (!table_start_next(&start, &(size_t){0}, &first)) return OK;
    TRY(error_prefix(err, layout_settle(&table->layout, &start, err), "%s", input_name(in->input)));
    table->is_settled = true;
    for (int column = 0; column < (int)MAX(start.header.count, first.count); column++) {
        if (!layout_misses_label(&table->layout, &start, column)) continue;
        char number[16];
        snprintf(number, sizeof number, "%d", column + 1);
        const TextSpan name = row_cell(&start.header, column);
        rows_add(unread, MAX(start.header.line, 1),
                 &(const char *){name.length > 0 ? name.text : number}, 1);
    }
    return buffer_status(unread, err);
}

static void begin_next_table(TableReader *table, const ReadOptions *options) {
    TextRow header;
    buffer_free(&table->header);
    table->header = table->next_header;
    table->next_header = (Buffer){0};
    table->layout = (TableLayout){0};
    table->is_settled = false;
    if (rows_next(&table->header, &(size_t){0}, &header))
        columns_from_header(&header, &options->columns, &table->layout.columns);
}

static Status fill(TableReader *table, OpenInput *in, Buffer *rows, Buffer *unread, Error *err) {
    size_t last = sizeof(TableHead);
    buffer_extend(rows, sizeof(TableHead));
    buffer_append(rows, in->carry.data, in->carry.size);
    buffer_truncate(&in->carry, 0);
    while (!table->at_end && rows->size < ROWS_TARGET_BYTES &&
           (has_row(table) || rows->size == sizeof(TableHead))) {
        if (!has_row(table)) begin_next_table(table, in->options);
        TRY(add_row(table, in->input, rows, &last, err));
    }
    TRY(buffer_status(rows, err));
    if (!table->is_settled) TRY(settle(table, in, rows, unread, err));
    return read_to_a_break(table, in, rows, last, err);
}

Status table_take(OpenInput *in, InputBatch *batch, Error *err) {
    TableReader *table = in->state;
    Buffer unread = {0};
    const Status status = fill(table, in, &batch->data, &unread, err);
    if (status == OK) {
        batch->ends_input = batch->data.size == sizeof(TableHead);
        const TableHead head = {table->layout, batch->data.size};
        memcpy(batch->data.data, &head, sizeof head);
        buffer_append(&batch->data, unread.data, unread.size);
    }
    buffer_free(&unread);
    return status;
}
