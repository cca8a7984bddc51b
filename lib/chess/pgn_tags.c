#include "chess/pgn_tags.h"

#include <string.h>

#include "base/ascii.h"
#include "base/bytes.h"
#include "base/bytes16.h"
#include "chess/pgn_scan.h"

enum { MAX_NAME = 64 };

bool pgn_is_tag_start(const char *at) {
    if (*at != '[') return false;
    const char *limit = at + MAX_NAME;
    for (at++; at < limit && is_blank(*at);) at++;
    if (!is_letter(*at)) return false;
    while (at < limit && (unsigned char)*at > ' ' && *at != '"' && *at != ']' && *at != '}') at++;
    while (at < limit && is_blank(*at)) at++;
    return *at == '"';
}

/* Letter case does not count. The padding after the text makes the loads safe. */
static ALWAYS_INLINE bool is_name(const char *name, const char *lower, size_t length) {
    const uint64_t any_case = UINT64_C(0xdfdfdfdfdfdfdfdf);
    if (length >= 8)
        return (((load_u64(name) ^ load_u64(lower)) |
                 (load_u64(name + length - 8) ^ load_u64(lower + length - 8))) &
                any_case) == 0;
    uint64_t wanted = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < length; i++) wanted |= (uint64_t)lower[i] << 8 * i;
    return ((load_u64(name) ^ wanted) & any_case) << (64 - 8 * length) == 0;
}

static PgnTagName identify(const char *name, size_t length) {
#define MATCH(text, tag) \
    if (length == sizeof(text) - 1 && is_name(name, text, sizeof(text) - 1)) return tag
    MATCH("fen", TAG_FEN);
    MATCH("site", TAG_SITE);
    MATCH("date", TAG_DATE);
    MATCH("link", TAG_URL);
    MATCH("event", TAG_EVENT);
    MATCH("white", TAG_WHITE);
    MATCH("black", TAG_BLACK);
    MATCH("result", TAG_RESULT);
    MATCH("gameid", TAG_GAME_ID);
    MATCH("utcdate", TAG_UTC_DATE);
    MATCH("variant", TAG_VARIANT);
    MATCH("gameurl", TAG_URL);
    MATCH("whiteelo", TAG_WHITE_ELO);
    MATCH("blackelo", TAG_BLACK_ELO);
    MATCH("whitetype", TAG_WHITE_TYPE);
    MATCH("blacktype", TAG_BLACK_TYPE);
    MATCH("whitetitle", TAG_WHITE_TITLE);
    MATCH("blacktitle", TAG_BLACK_TITLE);
    MATCH("lichessurl", TAG_URL);
    MATCH("timecontrol", TAG_TIME_CONTROL);
    MATCH("whiteiscomp", TAG_WHITE_TYPE);
    MATCH("blackiscomp", TAG_BLACK_TYPE);
    MATCH("storedas", TAG_RECORD);
    return TAG_COUNT;
#undef MATCH
}

static const char *find_quote_or_line_end(const char *at, const char *end) {
    for (; at < end; at += 16) {
        const Bytes16 bytes = load_bytes16(at);
        const unsigned found = bytes16_mask((bytes == '"') | (bytes == '\n'));
        if (found) return at + __builtin_ctz(found);
    }
    return end;
}

static bool only_space_left(const char *at, const char *end) {
    while (at < end && *at != '\n' && (unsigned char)*at <= ' ') at++;
    return at == end || *at == '\n';
}

/* Values hold unescaped quotes and brackets, so the closing quote is the one whose bracket ends the
 * line or meets another tag. Failing that, moves follow the first such pair that is not escaped. */
static const char *read_untidy_value(const char *start, const char *end, TextSpan *value) {
    const char *first_close = NULL, *first_after = NULL, *at = find_quote_or_line_end(start, end);
    for (; at < end && *at == '"'; at = find_quote_or_line_end(at + 1, end)) {
        const char *bracket = skip_blanks(at + 1);
        if (*bracket != ']') continue;
        const bool is_escaped = at[-1] == '\\' && at[-2] != '\\';
        if (only_space_left(bracket + 1, end) ||
            (!is_escaped && pgn_is_tag_start(skip_blanks(bracket + 1)))) {
            *value = (TextSpan){start, (size_t)(at - start)};
            return bracket + 1;
        }
        if (is_escaped || first_close) continue;
        first_close = at;
        first_after = bracket + 1;
        /* A move after the bracket settles it, which keeps whole files on one line cheap. */
        const char next = *skip_blanks(first_after);
        if ((next >= '0' && next <= '9') || next == '{' || next == '*' || next == '<') break;
    }
    *value = (TextSpan){start, (size_t)((first_close ? first_close : at) - start)};
    if (first_close) return first_after;
    while (value->length > 0 && strchr("\"] ", start[value->length - 1])) value->length--;
    return at;
}

const char *pgn_read_tag(const char *at, const char *end, PgnTagName *name, TextSpan *value) {
    const char *start = skip_blanks(at + 1), *open = find_quote_or_line_end(start, end);
    const char *name_end = open;
    if (*open == '"') {
        while (name_end > start && is_blank(name_end[-1])) name_end--;
    } else { /* No quotes, as in [WhiteElo 2100]. */
        for (name_end = start; name_end < open && !is_blank(*name_end);) name_end++;
        open = name_end - 1;
    }
    *name = identify(start, (size_t)(name_end - start));
    const char *close = find_quote_or_line_end(open + 1, end);
    if (close[0] != '"' || close[1] != ']' || close[2] != '\n')
        return read_untidy_value(open + 1, end, value);
    *value = (TextSpan){open + 1, (size_t)(close - open - 1)};
    return close + 2;
}
