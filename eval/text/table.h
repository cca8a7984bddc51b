/* table.h: results as aligned columns. Start from {0}, and add the heading as the first row. */
#pragma once
#include "base/buffer.h"
#include "base/format.h"

#define NOT_ENOUGH_DATA "not enough data"

typedef struct {
    Buffer cells; /* Each ends in a tab, and each row in a newline. */
} TextTable;

/* Control characters become question marks. */
PRINTF_LIKE(2, 3) void table_cell(TextTable *table, const char *format, ...);
void table_end_row(TextTable *table);
/* The cells of a whole row, which end with NULL. */
void table_row(TextTable *table, const char *const *cells);
/* To standard output, the first column flush left and the rest flush right. Empties the table. */
MUST_CHECK Status table_print(TextTable *table, Error *err);

/* "12.3 +/- 4.5". An error that is NAN is left out, and a value that is NAN is a dash. */
ShortText format_interval(double value, double error, int decimals);
