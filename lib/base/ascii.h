/* ascii.h: classes of characters for scanners. Unlike <ctype.h>, they take any char and no locale.
 */
#pragma once
#include <stdbool.h>

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }
static inline bool is_letter(char c) { return (unsigned char)((c | 0x20) - 'a') < 26; }
static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

static inline const char *skip_blanks(const char *text) {
    while (is_blank(*text)) text++;
    return text;
}
