#include "eval/text/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COLUMNS = 32 };

void table_cell(TextTable *table, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ') *c = '?';
    buffer_printf(&table->cells, "%s\t", text);
}

void table_end_row(TextTable *table) { buffer_putc(&table->cells, '\n'); }

void table_row(TextTable *table, const char *const *cells) {
    for (; *cells; cells++) table_cell(table, "%s", *cells);
    table_end_row(table);
}

/* In characters of UTF-8. */
static int width_of(const char *cell) {
    int width = 0;
    for (; *cell != '\t'; cell++) width += (*cell & 0xc0) != 0x80;
    return width;
}

/* Steps past a cell or a row's end. */
static const char *advance(const char *at, int *column) {
    *column = *at == '\n' ? 0 : MIN(*column + 1, MAX_COLUMNS - 1);
    return *at == '\n' ? at + 1 : strchr(at, '\t') + 1;
}

Status table_print(TextTable *table, Error *err) {
    const Status status = buffer_status(&table->cells, err);
    const char *text = status == OK ? buffer_text(&table->cells) : "";
    int widths[MAX_COLUMNS] = {0}, column = 0;
    for (const char *at = text; *at; at = advance(at, &column))
        if (*at != '\n') widths[column] = MAX(widths[column], width_of(at));
    for (const char *at = text; *at; at = advance(at, &column)) {
        if (*at == '\n') {
            putchar('\n');
            continue;
        }
        const int padding = widths[column] - width_of(at), length = (int)strcspn(at, "\t");
        if (column == 0)
            printf("%.*s%*s", length, at, at[length + 1] == '\n' ? 0 : padding, "");
        else
            printf("  %*s%.*s", padding, "", length, at);
    }
    buffer_free(&table->cells);
    return status;
}

ShortText format_interval(double value, double error, int decimals) {
    ShortText out = {"-"};
    if (isnan(value)) return out;
    if (fabs(value) * pow(10, decimals) < 0.5) value = 0; /* Not "-0.0". */
    /* A small error gets the digits that it needs to differ from zero. */
    int error_decimals = decimals;
    while (error_decimals < 8 && error * pow(10, error_decimals) < 0.5) error_decimals++;
    if (isnan(error))
        snprintf(out.text, sizeof out.text, "%.*f", decimals, value);
    else
        snprintf(out.text, sizeof out.text, "%.*f +/- %.*f", decimals, value, error_decimals,
                 error);
    return out;
}
