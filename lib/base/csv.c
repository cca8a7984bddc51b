#include "base/csv.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

enum { SAMPLE_LINES = 64 };

struct CsvReader {
    Input *input;
    struct csv_parser parser;
    Buffer text; /* The row's cells, each ending in a NUL. */
    size_t starts[CSV_MAX_COLUMNS], cell_count, row_bytes;
    bool row_done;
    const char *cells[CSV_MAX_COLUMNS];
    CsvRow row;
    size_t usual_width;  /* That of the first row with several cells, or of the last two alike. */
    char *unparsed_line; /* Read, but left for the next row. */
};

/* Counts the delimiters outside quotes, up to the end of the row at *at, and moves past that row.
 */
static size_t count_delimiters(const char **at, const char *end, char delimiter, bool *quoted) {
    size_t count = 0;
    for (*quoted = false; *at < end && (*quoted || **at != '\n'); ++*at) {
        *quoted ^= **at == '"';
        count += !*quoted && **at == delimiter;
    }
    *at += *at < end;
    return count;
}

/* The true delimiter gives the most rows of one width; between equals, the widest. */
static size_t score_delimiter(const char *text, size_t size, char delimiter) {
    size_t counts[SAMPLE_LINES], lines = 0, best = 0;
    bool quoted;
    for (const char *at = text; at < text + size && lines < SAMPLE_LINES;)
        counts[lines++] = count_delimiters(&at, text + size, delimiter, &quoted);
    for (size_t i = 0; i < lines; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < lines; j++) alike += counts[j] == counts[i];
        if (counts[i] > 0)
            best = MAX(best, alike * CSV_MAX_COLUMNS + MIN(counts[i], CSV_MAX_COLUMNS - 1));
    }
    return best;
}

static unsigned char detect_delimiter(const char *text, size_t size) {
    char best = ',';
    for (const char *other = ";\t"; *other; other++)
        if (score_delimiter(text, size, *other) > score_delimiter(text, size, best)) best = *other;
    return (unsigned char)best;
}

Status csv_reader_open(Input *input, CsvReader **out, Error *err) {
    const char *text;
    size_t size;
    *out = NULL;
    TRY(input_peek(input, &text, &size, err));
    CsvReader *reader = calloc(1, sizeof *reader);
    if (!reader) return error_no_memory(err);
    csv_init(&reader->parser, CSV_REPALL_NL);
    csv_set_blk_size(&reader->parser, 1 << 14);
    csv_set_delim(&reader->parser, detect_delimiter(text, size));
    reader->input = input;
    reader->row.cells = reader->cells;
    *out = reader;
    return OK;
}

void csv_reader_close(CsvReader *reader) {
    if (!reader) return;
    csv_free(&reader->parser);
    buffer_free(&reader->text);
    free(reader);
}

/* The size of a space or a no-break space at the start or the end of the text. */
static size_t leading_space(const unsigned char *text, size_t size) {
    if (size >= 2 && text[0] == 0xc2 && text[1] == 0xa0) return 2;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) return 3;
    return size > 0 && (text[0] <= ' ' || text[0] == 0xa0);
}

static size_t trailing_space(const unsigned char *text, size_t size) {
    if (size >= 2 && text[size - 1] == 0xa0)
        return text[size - 2] == 0xc2 ? 2 : text[size - 2] < 0x80;
    return size > 0 && text[size - 1] <= ' ';
}

static void add_cell(void *cell, size_t size, void *context) {
    CsvReader *reader = context;
    const unsigned char *text = cell;
    if (reader->cell_count++ >= CSV_MAX_COLUMNS) return;
    for (size_t space; (space = leading_space(text, size)) > 0; size -= space) text += space;
    for (size_t space; (space = trailing_space(text, size)) > 0;) size -= space;
    reader->starts[reader->cell_count - 1] = reader->text.size;
    if (size > 0) buffer_append(&reader->text, text, size);
    buffer_putc(&reader->text, '\0');
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((CsvReader *)context)->row_done = true;
}

static Status refuse_row(CsvReader *reader, Status status, const char *cause, Error *err) {
    csv_fini(&reader->parser, NULL, NULL, NULL);
    return error_set(err, status, "%s:%" PRIu64 ": %s", input_name(reader->input), reader->row.line,
                     cause);
}

/* Within a quoted cell, a line of the usual width shows that the quote was left open. */
static bool is_whole_row(CsvReader *reader, const char *line) {
    bool quoted;
    const char delimiter = (char)csv_get_delim(&reader->parser);
    const size_t cells = 1 + count_delimiters(&line, line + strlen(line), delimiter, &quoted);
    return cells > 1 && cells == reader->usual_width && !quoted;
}

/* Feeds libcsv a line at a time until a row ends; row_done stays false at the end of the input. */
static Status parse_row(CsvReader *reader, Error *err) {
    buffer_truncate(&reader->text, 0);
    reader->cell_count = reader->row_bytes = 0;
    for (reader->row_done = false; !reader->row_done;) {
        char *line = reader->unparsed_line;
        const bool is_open = reader->row_bytes > 0;
        const Status status = line ? OK : input_read_line(reader->input, &line, err);
        reader->unparsed_line = NULL;
        if (status != OK) csv_fini(&reader->parser, NULL, NULL, NULL);
        if (status != OK || (!line && !is_open)) return status;
        if (is_open && (!line || is_whole_row(reader, line))) {
            reader->unparsed_line = line;
            return refuse_row(reader, ERR_FORMAT, "a quote in this row is never closed", err);
        }
        if (!is_open) reader->row.line = input_line_number(reader->input);
        const size_t size = strlen(line) + 1;
        if ((reader->row_bytes += size) > CSV_MAX_ROW_BYTES)
            return refuse_row(reader, ERR_LIMIT, "the row is over the limit of 1 MiB", err);
        line[size - 1] = '\n';
        if (csv_parse(&reader->parser, line, size, add_cell, end_row, reader) != size)
            return error_no_memory(err);
    }
    if (reader->cell_count > CSV_MAX_COLUMNS)
        return refuse_row(reader, ERR_LIMIT, "the row is over the limit of 1024 columns", err);
    return buffer_status(&reader->text, err);
}

Status csv_read(CsvReader *reader, const CsvRow **row, Error *err) {
    *row = NULL;
    do TRY(parse_row(reader, err));
    while (reader->row_done && reader->text.size == reader->cell_count);
    if (!reader->row_done) return OK;
    for (size_t i = 0; i < reader->cell_count; i++)
        reader->cells[i] = reader->text.data + reader->starts[i];
    if (reader->usual_width < 2 || reader->row.count == reader->cell_count)
        reader->usual_width = reader->cell_count;
    reader->row.count = reader->cell_count;
    *row = &reader->row;
    return OK;
}

static bool is_filler(char c) { return c == ' ' || c == '_' || c == '-'; }

bool csv_name_is(const char *text, size_t length, const char *name) {
    for (const char *end = text + length;; text++, name++) {
        while (text < end && is_filler(*text)) text++;
        while (is_filler(*name)) name++;
        if (text == end || !*name) return text == end && !*name;
        if (tolower((unsigned char)*text) != tolower((unsigned char)*name)) return false;
    }
}

int csv_find_column(const CsvRow *header, const char *name) {
    for (size_t i = 0; i < header->count; i++)
        if (csv_name_is(header->cells[i], strlen(header->cells[i]), name)) return (int)i;
    return -1;
}

const char *csv_cell(const CsvRow *row, int column) {
    return column >= 0 && (size_t)column < row->count ? row->cells[column] : "";
}

void csv_put_cell(Buffer *out, const char *text) {
    const bool needs_quotes = strpbrk(text, ",;\"\n");
    if (needs_quotes) buffer_putc(out, '"');
    for (; *text; text++) buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    if (needs_quotes) buffer_putc(out, '"');
}
