#include "chess/span.h"

#include <string.h>

#include "base/macros.h"

TextSpan span_of(const char *text) { return (TextSpan){text, strlen(text)}; }

bool span_contains(TextSpan span, const char *lower) {
    const size_t length = strlen(lower);
    for (size_t i = 0; i + length <= span.length; i++)
        if (span_is((TextSpan){span.text + i, length}, lower)) return true;
    return false;
}

bool span_take_prefix(TextSpan *span, const char *lower) {
    const size_t length = strlen(lower);
    if (span->length < length || !span_is((TextSpan){span->text, length}, lower)) return false;
    *span = (TextSpan){span->text + length, span->length - length};
    return true;
}

long span_take_fraction(TextSpan *span) {
    long value = 0;
    for (long place = 100; span_starts_with_digit(*span); span->text++, span->length--, place /= 10)
        value += place * (span->text[0] - '0');
    return value;
}

TextSpan span_take_word(TextSpan *span) {
    *span = span_trim(*span);
    TextSpan word = {span->text, 0};
    while (word.length < span->length && (unsigned char)word.text[word.length] > ' ') word.length++;
    if (word.length > 0) *span = (TextSpan){span->text + word.length, span->length - word.length};
    return word;
}

TextSpan span_take_until(TextSpan *span, const char *separators) {
    TextSpan piece = {span->text, 0};
    while (piece.length < span->length &&
           !(piece.text[piece.length] && strchr(separators, piece.text[piece.length])))
        piece.length++;
    const size_t used = MIN(piece.length + 1, span->length);
    if (used > 0) *span = (TextSpan){span->text + used, span->length - used};
    return span_trim(piece);
}

const char *span_quote(TextSpan span, char copy[SPAN_QUOTE_SIZE]) {
    size_t i = 0;
    for (; i < span.length && i + 1 < SPAN_QUOTE_SIZE; i++)
        copy[i] = span.text[i] >= ' ' && span.text[i] < 0x7f ? span.text[i] : '?';
    copy[i] = '\0';
    return copy;
}
