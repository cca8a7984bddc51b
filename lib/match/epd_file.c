#include "match/epd_file.h"

#include <string.h>

enum { LINES_TO_TRY = 50 };

/* Eight ranks, then a blank. */
static bool starts_like_fen(const char *text, const char *end) {
    int slashes = 0;
    while (text < end && (*text == ' ' || *text == '\t')) text++;
    for (; text < end && *text && strchr("pnbrqkPNBRQK12345678/", *text); text++)
        slashes += *text == '/';
    return slashes == 7 && text < end && (*text == ' ' || *text == '\t');
}

Status epd_detect(Input *input, bool *is_epd, Error *err) {
    const char *text;
    size_t size;
    TRY(input_peek(input, &text, &size, err));
    const char *end = text + size;
    *is_epd = false;
    for (int i = 0; i < LINES_TO_TRY && text < end && *text != '[' && !*is_epd; i++) {
        *is_epd = starts_like_fen(text, end);
        const char *newline = memchr(text, '\n', (size_t)(end - text));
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
