#include "pgn2bin/formats/rows.h"

#include <stddef.h>
#include <string.h>

static void add(Buffer *rows, TextRow row, const char *const *cells) {
    const size_t start = rows->size;
    buffer_extend(rows, offsetof(TextRow, cells));
    for (size_t i = 0; i < row.count; i++) buffer_append(rows, cells[i], strlen(cells[i]) + 1);
    if (rows->failed) return;
    row.size = (uint32_t)(rows->size - start);
    memcpy(rows->data + start, &row, offsetof(TextRow, cells));
}

void rows_add(Buffer *rows, uint64_t line, const char *const *cells, size_t count) {
    add(rows, (TextRow){.line = line, .count = (uint32_t)count}, cells);
}

Status rows_add_failure(Buffer *rows, const Input *input, Status status, const Error *err) {
    if (status != ERR_LIMIT && status != ERR_FORMAT) return status;
    const Fate fate = status == ERR_LIMIT      ? FATE_TOO_LARGE
                      : input_lost_line(input) ? FATE_CUT_SHORT
                                               : FATE_BAD_ROW;
    add(rows, (TextRow){.fate = fate, .count = 1}, &(const char *){err->message});
    return OK;
}

bool rows_next(const Buffer *rows, size_t *offset, TextRow *row) {
    if (*offset >= rows->size || rows->failed) return false;
    memcpy(row, rows->data + *offset, offsetof(TextRow, cells));
    row->cells = rows->data + *offset + offsetof(TextRow, cells);
    *offset += row->size;
    return true;
}

TextSpan row_cell(const TextRow *row, int column) {
    if (column < 0 || column >= (int)row->count) return (TextSpan){"", 0};
    const char *cell = row->cells;
    while (column-- > 0) cell += strlen(cell) + 1;
    return span_of(cell);
}

Status read_filled_line(Input *input, char **line, Error *err) {
    do TRY(input_read_line(input, line, err));
    while (*line && (!*(*line += strspn(*line, " \t")) || **line == '#'));
    return OK;
}

Status rows_take_lines(OpenInput *in, InputBatch *batch, Error *err) {
    while (batch->data.size < ROWS_TARGET_BYTES && !batch->data.failed) {
        char *line;
        const Status status = read_filled_line(in->input, &line, err);
        if (status != OK)
            TRY(rows_add_failure(&batch->data, in->input, status, err));
        else if (line)
            rows_add(&batch->data, input_line_number(in->input), &(const char *){line}, 1);
        else
            break;
    }
    batch->ends_input = batch->data.size == 0;
    return OK;
}

Status rows_parse_lines(InputBatch *batch, ParseThread *worker, LineReader *read) {
    TextRow row;
    for (size_t offset = 0; rows_next(&batch->data, &offset, &row);) {
        Error cause;
        record_clear(worker->game);
        if (row.fate != FATE_KEPT)
            batch_skip(batch, row.fate, 0, row.cells);
        else if (read(batch, &row, worker->game, &cause) != OK)
            batch_skip(batch, FATE_BAD_ROW, row.line, cause.message);
        else
            batch_keep(batch, worker, worker->game, (Judgement){0});
    }
    return OK;
}
