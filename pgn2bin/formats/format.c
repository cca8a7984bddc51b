#include "pgn2bin/formats/format.h"

#include <stdlib.h>
#include <string.h>

#include "pgn2bin/formats/sniff.h"

// clang-format off
#define EACH_FORMAT(X)            \
    X(binpack, "binpack")         \
    X(lc0, "lc0")                 \
    X(bullet, "bullet")           \
    X(viri, "viri")               \
    X(marlin, "marlin")           \
    X(jsonl, "jsonl")             \
    X(plain, "plain")             \
    X(bullet_text, "bullet-text") \
    X(csv, "csv")                 \
    X(epd, "epd")                 \
    X(pgn, "pgn")
// clang-format on
#define ROW(format, name) &format_##format,
#define NAME(format, name) name,
const InputFormat *const formats[] = {EACH_FORMAT(ROW) NULL};
const char *const format_names[] = {EACH_FORMAT(NAME) NULL};

static const InputFormat *first_to_recognise(TextSpan start, bool is_binary) {
    for (const InputFormat *const *format = formats; *format; format++)
        if ((*format)->is_binary == is_binary && (*format)->recognises(start)) return *format;
    return NULL;
}

Status format_recognise(Input *input, const InputFormat **format, Error *err) {
    const uint8_t *bytes;
    TextSpan start;
    TRY(input_peek_bytes(input, &bytes, &start.length, err));
    start.text = (const char *)bytes;
    if ((*format = first_to_recognise(start, true))) return OK;
    TRY(input_peek(input, &start.text, &start.length, err));
    char *padded = calloc(start.length + PGN_PADDING, 1);
    if (!padded) return error_no_memory(err);
    start.text = memcpy(padded, start.text, start.length);
    *format = first_to_recognise(start, false);
    const char *what = *format == &format_jsonl ? NULL : sniff_foreign(start);
    free(padded);
    return what ? error_set(err, ERR_FORMAT, "%s: seems to be %s", input_name(input), what) : OK;
}
