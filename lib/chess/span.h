/* span.h: text inside someone else's buffer, and taking pieces off its front. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/ascii.h"

/* `text` is NULL for a tag that a game does not have. */
typedef struct {
    const char *text;
    size_t length;
} TextSpan;

TextSpan span_of(const char *text);

static inline TextSpan span_trim(TextSpan span) {
    while (span.length > 0 && (unsigned char)span.text[span.length - 1] <= ' ') span.length--;
    for (; span.length > 0 && (unsigned char)span.text[0] <= ' '; span.length--) span.text++;
    return span;
}

/* These ignore ASCII letter case; `lower` is in lower case. */
static inline bool span_is(TextSpan span, const char *lower) {
    for (size_t i = 0; i < span.length; i++)
        if (!lower[i] || (span.text[i] | (is_letter(span.text[i]) ? 0x20 : 0)) != lower[i])
            return false;
    return !lower[span.length];
}
bool span_contains(TextSpan span, const char *lower);
bool span_take_prefix(TextSpan *span, const char *lower);

static inline bool span_take(TextSpan *span, char c) {
    if (span->length == 0 || span->text[0] != c) return false;
    span->text++;
    span->length--;
    return true;
}

static inline bool span_starts_with_digit(TextSpan span) {
    return span.length > 0 && is_digit(span.text[0]);
}

static inline bool span_take_any(TextSpan *span, const char *choices) {
    for (; *choices; choices++)
        if (span_take(span, *choices)) return true;
    return false;
}

/* -1 if there is no digit. Stops growing past 100 million. */
static inline long span_take_number(TextSpan *span) {
    if (!span_starts_with_digit(*span)) return -1;
    long value = 0;
    for (; span_starts_with_digit(*span); span->text++, span->length--)
        value = value < 100000000 ? value * 10 + (span->text[0] - '0') : value;
    return value;
}

/* Takes the digits after a decimal point, as thousandths. */
long span_take_fraction(TextSpan *span);
/* Takes white space, and the word after it. */
TextSpan span_take_word(TextSpan *span);
/* Takes the text up to one of the separators, and that too. Returns the text, trimmed. */
TextSpan span_take_until(TextSpan *span, const char *separators);

enum { SPAN_QUOTE_SIZE = 25 };
/* A short copy that is safe to show on a terminal. */
const char *span_quote(TextSpan span, char copy[SPAN_QUOTE_SIZE]);
