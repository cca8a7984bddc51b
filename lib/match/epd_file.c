#include "match/epd_file.h"

#include <string.h>

#include "chess/fen.h"

enum { LINES_TO_TRY = 50 };

/* In a CSV, a delimiter follows the FEN. In EPD, nothing does, or operations: "bm e4; id ...". */
static bool is_epd_line(const char *text, size_t length) {
    Board board;
    Error ignored;
    size_t fen_length = 0, used;
    while (fen_length < length && !strchr(",;", text[fen_length])) fen_length++;
    if (fen_parse_span(text, fen_length, &board, &used, &ignored) != OK) return false;
    const char *rest = text + used, *end = text + length;
    while (rest < end && strchr(" \t;", *rest)) rest++;
    const bool starts_with_move =
        end - rest >= 4 && rest[1] >= '1' && rest[1] <= '8' && rest[2] >= 'a' && rest[2] <= 'h';
    return rest == end || (*rest != ',' && !starts_with_move);
}

Status epd_detect(Input *input, bool *is_epd, Error *err) {
    const char *text;
    size_t size;
    TRY(input_peek(input, &text, &size, err));
    const char *end = text + size;
    *is_epd = false;
    for (int i = 0; i < LINES_TO_TRY && text < end && *text != '[' && !*is_epd; i++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        *is_epd = is_epd_line(text, (size_t)((newline ? newline : end) - text));
        text = newline ? newline + 1 : end;
    }
    return OK;
}

Status epd_next_line(Input *input, char **line, Error *err) {
    do {
        TRY(input_read_line(input, line, err));
        if (*line) *line += strspn(*line, " \t\x1a");
    } while (*line && (**line == '\0' || **line == '#'));
    return OK;
}
