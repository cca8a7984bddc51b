/* csv.h: reads delimited text a row at a time, as spreadsheets save it.
 *
 * The delimiter (comma, semicolon or tab) is detected. Cells come unquoted and trimmed, and rows
 * with nothing in them are passed over. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/input.h"

enum { CSV_MAX_COLUMNS = 1024, CSV_MAX_ROW_BYTES = 1 << 20 };

typedef struct {
    const char *const *cells; /* NUL-terminated. */
    size_t count;
    uint64_t line; /* Where the row starts. */
} CsvRow;

typedef struct CsvReader CsvReader;

/* Reads from an open input, which must outlive the reader. */
MUST_CHECK Status csv_reader_open(Input *input, CsvReader **out, Error *err);
void csv_reader_close(CsvReader *reader); /* Accepts NULL. */
/* *row is valid until the next call, and NULL at the end. A row over a limit is ERR_LIMIT, one
 * that is cut short or leaves a quote open is ERR_FORMAT, and the next call goes on after either.
 * After any other error the reader is at its end. */
MUST_CHECK Status csv_read(CsvReader *reader, const CsvRow **row, Error *err);

/* Whether the text is this column name, by the rule of csv_find_column(). */
bool csv_name_is(const char *text, size_t length, const char *name);
/* The first column with this name, or -1. Letter case, spaces and underscores do not count. */
int csv_find_column(const CsvRow *header, const char *name);
/* "" for column -1 and past the end of a short row. */
const char *csv_cell(const CsvRow *row, int column);

/* Appends the text as one cell, in quotes if it needs them. */
void csv_put_cell(Buffer *out, const char *text);
