#include "chess/pgn_scan.h"

#include <string.h>

#include "base/ascii.h"
#include "base/bytes16.h"
#include "chess/pgn_tags.h"
#include "chess/san_parse.h"

PgnCursor pgn_cursor(const char *text, size_t size) {
    return (PgnCursor){.begin = text, .at = text, .end = text + size, .game = text};
}

size_t pgn_count_lines(const char *text, size_t size) {
    enum { STEP = 64, MAX_STEPS = 31 }; /* A byte of `sums` grows by at most four a step. */
    size_t count = 0, i = 0;
    while (size - i >= STEP) {
        Bytes16 sums = {0};
        for (int step = 0; step < MAX_STEPS && size - i >= STEP; step++, i += STEP)
            sums -= (load_bytes16(text + i) == '\n') + (load_bytes16(text + i + 16) == '\n') +
                    (load_bytes16(text + i + 32) == '\n') + (load_bytes16(text + i + 48) == '\n');
        for (int lane = 0; lane < 16; lane++) count += (unsigned char)sums[lane];
    }
    for (; i < size; i++) count += text[i] == '\n';
    return count;
}

/* Control characters count as space, and so do no-break spaces and the byte order marks that
 * joining files leaves behind. Returns the size of the space at `at`, or 0. */
static int space_size(const char *at) {
    const unsigned char *c = (const unsigned char *)at;
    if (c[0] < 0x80) return c[0] <= ' ';
    if (c[0] == 0xc2) return c[1] == 0xa0 ? 2 : 0;
    if (c[0] == 0xef) return c[1] == 0xbb && c[2] == 0xbf ? 3 : 0;
    return c[0] == 0xa0;
}

/* Returns how many lines ended on the way. */
static int skip_space(PgnCursor *cursor) {
    const char *at = cursor->at;
    int lines = 0;
    for (int size; at < cursor->end && (size = space_size(at)) > 0; at += size)
        lines += *at == '\n' && lines < 2;
    cursor->at = at;
    return lines;
}

static const char *line_end(const PgnCursor *cursor, const char *at) {
    const char *found = memchr(at, '\n', (size_t)(cursor->end - at));
    return found ? found : cursor->end;
}

static bool at_line_comment(const PgnCursor *cursor) {
    const char *at = cursor->at;
    return *at == ';' || (*at == '%' && (at == cursor->begin || at[-1] == '\n'));
}

bool pgn_ends_with_result(const char *floor, const char *end) {
    enum { LONGEST_RESULT = 9 };
    while (end > floor && (unsigned char)end[-1] <= ' ') end--;
    const char *word = end;
    while (word > floor && end - word < LONGEST_RESULT && (unsigned char)word[-1] > ' ' &&
           word[-1] != '{' && word[-1] != '}')
        word--;
    const TextSpan text = {word, (size_t)(end - word)};
    return span_is(text, "*") || (!is_letter(*word) && pgn_parse_outcome(text) != OUTCOME_UNKNOWN);
}

static bool follows_a_game(const char *floor, const char *tag) {
    return *tag == '[' && tag - floor >= 2 && (tag[-2] == '\n' || pgn_ends_with_result(floor, tag));
}

static const char *find_brace(const char *at, const char *end) {
    for (; at < end; at += 16) {
        const Bytes16 bytes = load_bytes16(at);
        const unsigned found = bytes16_mask((bytes == '{') | (bytes == '}'));
        if (found) return at + __builtin_ctz(found);
    }
    return NULL;
}

bool pgn_tag_breaks_comment(const char *floor, const char *tag, const char *end) {
    if (follows_a_game(floor, tag)) return true;
    const char *brace = find_brace(tag, end - tag > PGN_LOOKAHEAD ? tag + PGN_LOOKAHEAD : end);
    if (!brace || *brace == '{') return true;
    /* A brace in a later game closes nothing here. */
    for (const char *at = tag; (at = memchr(at, '\n', (size_t)(brace - at)));)
        if (pgn_is_tag_start(++at) && follows_a_game(floor, at)) return true;
    return false;
}

bool pgn_is_first_number(const char *at) { return at[0] == '1' && at[1] == '.' && at[2] != '.'; }

/* "1." and one of White's twenty opening moves. */
static bool is_opening_move(const char *at) {
    if (!pgn_is_first_number(at)) return false;
    at += at[2] == ' ' ? 3 : 2;
    if (*at == 'N') return at[1] && strchr("acfh", at[1]) && at[2] == '3';
    return at[0] >= 'a' && at[0] <= 'h' && (at[1] == '3' || at[1] == '4');
}

/* Such a game is likely to be followed by another, which only its first move gives away. */
static bool lacks_tags(const PgnCursor *cursor) { return *cursor->game != '['; }

/* The closing brace or, for a comment that was left open, where the next game starts. */
static const char *comment_end(const char *at, const char *end, bool next_may_lack_tags) {
    for (const char *start = at; at < end;) {
        const Bytes16 bytes = load_bytes16(at);
        const unsigned found = bytes16_mask((bytes == '}') | (bytes == '\n'));
        at += found ? __builtin_ctz(found) : 16;
        if (!found) continue;
        if (*at++ == '}') return at - 1;
        const bool may_start = pgn_is_tag_start(at) || (next_may_lack_tags && is_opening_move(at));
        if (may_start && pgn_tag_breaks_comment(start, at, end)) return at;
    }
    return end;
}

static const char *word_end(const char *at, const char *end) {
    static const bool stops[128] = {
        ['{'] = 1, ['}'] = 1, ['('] = 1, [')'] = 1, ['['] = 1, [';'] = 1, ['$'] = 1, ['*'] = 1};
    for (at++; at < end; at++) {
        const unsigned char c = (unsigned char)*at;
        /* 0xa0 is a space in Latin-1, but in UTF-8 it also ends longer characters. */
        if (c < 0x80 ? c <= ' ' || stops[c] : space_size(at) && (c != 0xa0 || !(at[-1] & 0x80)))
            break;
    }
    return at;
}

/* The end of "12", "12." or "12...", or `at` if no number stands there. */
static const char *number_end(const char *at) {
    if (*at != '0')
        while (is_digit(*at)) at++;
    while (*at == '.' || *at == '\x85' || memcmp(at, "…", 3) == 0) at += *at == '\xe2' ? 3 : 1;
    return at;
}

static bool is_move_shaped(const char *at, const char *end) {
    SanWord word;
    return at < end && san_read_word(at, (size_t)(word_end(at, end) - at), &word);
}

/* "1. Jf3 e5 2." is a game, if a damaged one, and has to be counted. */
static bool reaches_second_number(const char *at) {
    enum { REACH = 24 };
    if (!pgn_is_first_number(at)) return false;
    for (const char *c = at; c < at + REACH && *c && *c != '\n'; c++)
        if (memcmp(c, " 2.", 3) == 0) return true;
    return false;
}

static bool at_game_without_tags(const PgnCursor *cursor) {
    const char *at = cursor->at;
    if (reaches_second_number(at)) return true;
    if (is_digit(*at)) at = number_end(at);
    while (*at == ' ' || *at == '\t' || *at == '.') at++;
    /* A rule of dashes is not a null move. */
    return *at != '-' && *at != '0' && is_move_shaped(at, cursor->end);
}

static void skip_prose_line(PgnCursor *cursor) {
    const char *at = cursor->at + 1;
    while (at < cursor->end && *at != '\n' && !pgn_is_tag_start(at)) at++;
    cursor->at = at;
}

static bool find_game(PgnCursor *cursor) {
    for (skip_space(cursor); cursor->at < cursor->end; skip_space(cursor)) {
        const char *at = cursor->at;
        if (pgn_is_tag_start(at) || at_game_without_tags(cursor)) return true;
        if (at_line_comment(cursor))
            cursor->at = line_end(cursor, at);
        else if (*at != '{')
            skip_prose_line(cursor);
        else if (*(cursor->at = comment_end(at, cursor->end, false)) == '}')
            cursor->at++;
    }
    return false;
}

static void read_tags(PgnCursor *cursor, PgnTags *tags) {
    for (int lines = 0;; lines = skip_space(cursor)) {
        const char *at = cursor->at;
        if (*at != '[' || !(is_letter(at[1]) || pgn_is_tag_start(at))) {
            if (!at_line_comment(cursor)) return;
            cursor->at = line_end(cursor, at);
            continue;
        }
        PgnTagName name;
        TextSpan value;
        const char *after = pgn_read_tag(at, cursor->end, &name, &value);
        if (name != TAG_COUNT) {
            /* A repeat is the only sign of a game that has tags and nothing else. */
            cursor->finished =
                tags->value[name].text && (lines > 1 || name == TAG_EVENT) && pgn_is_tag_start(at);
            if (cursor->finished) return;
            tags->value[name] = value;
        }
        cursor->at = after;
    }
}

bool pgn_next_game(PgnCursor *cursor, PgnTags *tags) {
    if (!find_game(cursor)) return false;
    *cursor = (PgnCursor){cursor->begin, cursor->at, cursor->end, .game = cursor->at};
    *tags = (PgnTags){0};
    read_tags(cursor, tags);
    cursor->ends_in_zeros = span_is(tags->value[TAG_RESULT], "0-0");
    return true;
}

static PgnToken take(PgnCursor *cursor, PgnTokenKind kind, const char *until) {
    const PgnToken token = {kind, {cursor->at, (size_t)(until - cursor->at)}};
    cursor->at = until;
    cursor->finished = kind == TOKEN_END;
    cursor->saw_word |= kind == TOKEN_WORD;
    return token;
}

static PgnToken take_result(PgnCursor *cursor, const char *until) {
    cursor->after_result = true;
    cursor->has_result = cursor->depth == 0;
    return take(cursor, cursor->has_result ? TOKEN_END : TOKEN_OTHER, until);
}

static PgnToken take_comment(PgnCursor *cursor) {
    const char *close = comment_end(++cursor->at, cursor->end, lacks_tags(cursor));
    if (*close != '}') {
        cursor->open_comment = true;
        cursor->at = close;
        return take(cursor, TOKEN_END, close);
    }
    const PgnToken token = take(cursor, TOKEN_COMMENT, close);
    cursor->at++;
    return token;
}

/* "!?", "+-", "±", "e.p." and the like. */
static bool is_annotation(TextSpan word) {
    if (span_is(word, "e.p.") || span_is(word, "e.p") || span_is(word, "ep")) return true;
    if (span_is(word, "--") || span_is(word, "@@@@") || word.text[0] == '}') return false;
    for (size_t i = 0; i < word.length; i++)
        if (is_digit(word.text[i]) || is_letter(word.text[i])) return false;
    return true;
}

/* ChessBase marks a novelty and a diagram so. After a move number it would be half a move. */
static bool is_lone_mark(const PgnCursor *cursor, TextSpan word) {
    const char *before = word.text;
    while (before > cursor->game && (unsigned char)before[-1] <= ' ') before--;
    return word.length == 1 && (word.text[0] == 'N' || word.text[0] == 'D') && cursor->saw_word &&
           before[-1] != '.';
}

static bool is_closing_zeros(const PgnCursor *cursor, TextSpan word) {
    if (!cursor->ends_in_zeros || cursor->depth > 0 || !span_is(word, "0-0")) return false;
    const char *next = word.text + word.length;
    while (next < cursor->end && (unsigned char)*next <= ' ') next++;
    return next == cursor->end || pgn_is_tag_start(next);
}

static PgnToken take_word(PgnCursor *cursor, bool after_blank_line) {
    const char *at = cursor->at, *number = number_end(at);
    if (number > at && (!is_digit(number[-1]) || is_letter(*number) || space_size(number)))
        return take(cursor, TOKEN_OTHER, number);
    const char *until = word_end(at, cursor->end);
    const TextSpan word = {at, (size_t)(until - at)};
    if (!is_letter(*at)) {
        if (pgn_parse_outcome(word) != OUTCOME_UNKNOWN || is_closing_zeros(cursor, word))
            return take_result(cursor, until);
        if (number == until) return take(cursor, TOKEN_OTHER, until);
    }
    if (is_lone_mark(cursor, word)) return take(cursor, TOKEN_OTHER, until);
    /* Prose after a game that has no result. */
    if (after_blank_line && cursor->saw_word && cursor->depth == 0 && !is_annotation(word) &&
        !is_move_shaped(at, cursor->end))
        return take(cursor, TOKEN_END, at);
    return take(cursor, is_annotation(word) ? TOKEN_OTHER : TOKEN_WORD, until);
}

PgnToken pgn_next_token(PgnCursor *cursor) {
    const bool after_blank_line = skip_space(cursor) > 1, after_result = cursor->after_result;
    const char *at = cursor->at;
    cursor->after_result = false;
    if (at == cursor->end || pgn_is_tag_start(at)) return take(cursor, TOKEN_END, at);
    if (at_line_comment(cursor)) return take(cursor, TOKEN_OTHER, line_end(cursor, at));
    if (after_blank_line && cursor->saw_word && pgn_is_first_number(at) &&
        (cursor->depth == 0 || after_result))
        return take(cursor, TOKEN_END, at);
    if (cursor->saw_word && at[-1] == '\n' && cursor->depth == 0 && lacks_tags(cursor) &&
        is_opening_move(at))
        return take(cursor, TOKEN_END, at);
    switch (*at) {
    case '{': return take_comment(cursor);
    case '*': return take_result(cursor, at + 1);
    case '(':
        cursor->too_deep |= ++cursor->depth > PGN_MAX_NESTING;
        return take(cursor, TOKEN_OTHER, at + 1);
    case ')': cursor->depth -= cursor->depth > 0; return take(cursor, TOKEN_OTHER, at + 1);
    case '}': return take(cursor, TOKEN_WORD, at + 1);
    case '$':
        for (at++; is_digit(*at);) at++;
        return take(cursor, TOKEN_OTHER, at);
    default: return take_word(cursor, after_blank_line);
    }
}

/* The first byte that could end a game or change the depth, were it outside a comment. */
static const char *find_landmark(const char *at, const char *end) {
    for (; at < end; at += 16) {
        const Bytes16 c = load_bytes16(at), next = load_bytes16(at + 1);
        const Bytes16 brackets_or_star = (c > '\'') & (c < '+'); /* ( ) * */
        const Bytes16 dash_or_slash = (c | 2) == '/', tag = (c == '[') & (next != '%');
        const unsigned found =
            bytes16_mask(c | brackets_or_star | dash_or_slash | tag | (c == ';') | (c == '\n'));
        if (found) return at + __builtin_ctz(found);
    }
    return end;
}

/* The start of the token that holds the landmark. Comments do not nest, so the nearest brace before
 * it tells whether that token is a comment. */
static const char *token_around(const char *floor, const char *landmark) {
    const char *at = landmark;
    while (at - floor >= 16) {
        const Bytes16 bytes = load_bytes16(at - 16);
        if (bytes16_mask((bytes == '{') | (bytes == '}'))) break;
        at -= 16;
    }
    while (at > floor && at[-1] != '{' && at[-1] != '}') at--;
    if (at > floor && at[-1] == '{') return at - 1;
    while (landmark > at && landmark[-1] != ' ') landmark--;
    return landmark;
}

void pgn_skip_game(PgnCursor *cursor) {
    while (!cursor->finished) {
        const char *landmark = cursor->at;
        if (cursor->saw_word && !cursor->after_result) {
            landmark = find_landmark(cursor->at, cursor->end);
            cursor->at = token_around(cursor->at, landmark);
        }
        do pgn_next_token(cursor);
        while (!cursor->finished && cursor->at <= landmark);
    }
}
