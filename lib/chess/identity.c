#include "chess/identity.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/ascii.h"
#include "base/macros.h"

enum { MAX_ID_DIGITS = 18, HASH_SUFFIX_BYTES = 17, MAX_NAME_BYTES = 256 };

void game_id_set(GameId *id, const char *text, size_t length) {
    size_t digits = 0;
    uint64_t number = 0;
    for (; digits < MIN(length, MAX_ID_DIGITS) && is_digit(text[digits]); digits++)
        number = number * 10 + (uint64_t)(text[digits] - '0');
    game_id_set_number(id, length > 0 && digits == length && text[0] != '0' ? number : 0);
    if (id->number > 0) return;
    size_t kept = length < GAME_ID_SIZE ? length : GAME_ID_SIZE - 1 - HASH_SUFFIX_BYTES;
    while (kept < length && kept > 0 && (text[kept] & 0xc0) == 0x80) kept--;
    for (size_t i = 0; i < kept; i++) id->text[i] = (unsigned char)text[i] < ' ' ? ' ' : text[i];
    id->text[kept] = '\0';
    if (kept < length)
        snprintf(id->text + kept, GAME_ID_SIZE - kept, "~%016" PRIx64, XXH3_64bits(text, length));
}

const char *game_id_text(const GameId *id, char buffer[GAME_ID_SIZE]) {
    if (id->text[0]) return id->text;
    snprintf(buffer, GAME_ID_SIZE, "%" PRIu64, id->number);
    return buffer;
}

uint64_t game_id_hash(const GameId *id) {
    return XXH3_64bits_withSeed(id->text, strlen(id->text), id->number);
}

/* For the alphabets of most players' names: Latin with its accents, Greek and Cyrillic. */
static unsigned lower_case(unsigned code) {
    if ((code >= 0xc0 && code <= 0xde) || (code >= 0x391 && code <= 0x3ab) ||
        (code >= 0x410 && code <= 0x42f))
        return code + 0x20;
    if (code >= 0x400 && code <= 0x40f) return code + 0x50;
    if ((code >= 0x139 && code <= 0x148) || (code >= 0x179 && code <= 0x17e))
        return code + (code & 1);
    if (code == 0x130) return 'i';
    if (code == 0x178) return 0xff;
    return (code >= 0x100 && code <= 0x177) || (code >= 0x218 && code <= 0x21b) ? code | 1 : code;
}

/* Writes UTF-8. */
static size_t fold_name(const unsigned char *c, const unsigned char *end,
                        unsigned char folded[MAX_NAME_BYTES]) {
    size_t size = 0;
    while (c < end && size + 2 <= MAX_NAME_BYTES) {
        unsigned code = *c++;
        if (code < 0x80) {
            folded[size] = (unsigned char)(code - 'A' < 26 ? code + 0x20 : code);
            size += code > ' ' && code != '\\';
            continue;
        }
        if ((code & 0xe0) != 0xc0 || c == end) {
            folded[size++] = (unsigned char)code;
            continue;
        }
        code = lower_case((code & 0x1f) << 6 | (*c++ & 0x3f));
        if (code >= 0x80) folded[size++] = (unsigned char)(0xc0 | code >> 6);
        folded[size++] = (unsigned char)(code < 0x80 ? code : 0x80 | (code & 0x3f));
    }
    return size;
}

/* Returns the size in `utf8`, or 0 if the name is not all of that encoding. */
static size_t recode(const char *encoding, const char *name, size_t length,
                     char utf8[MAX_NAME_BYTES]) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return 0;
    char *in = (char *)name, *out = utf8;
    size_t room = MAX_NAME_BYTES;
    const bool is_whole = iconv(converter, &in, &length, &out, &room) != (size_t)-1;
    iconv_close(converter);
    return is_whole ? MAX_NAME_BYTES - room : 0;
}

static bool is_ascii(const char *text, size_t length) {
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++) bits |= (unsigned char)text[i];
    return bits < 0x80;
}

uint32_t player_hash(const char *name, size_t length) {
    if (length == 0) return PLAYER_UNKNOWN;
    /* PGN's own encoding is Latin-1, which programs write as Windows-1252. */
    char utf8[MAX_NAME_BYTES];
    const bool is_legacy = !is_ascii(name, length) && !recode("UTF-8", name, length, utf8);
    const size_t recoded = is_legacy ? recode("WINDOWS-1252", name, length, utf8) : 0;
    if (recoded > 0) {
        name = utf8;
        length = recoded;
    }
    unsigned char folded[MAX_NAME_BYTES + 1];
    const unsigned char *start = (const unsigned char *)name;
    const size_t size = fold_name(start, start + length, folded);
    folded[size] = '\0';
    if (size == 0 || (size == 1 && folded[0] == '?')) return PLAYER_UNKNOWN;
    const char *digits = (const char *)folded + 1;
    if (size == 9 && folded[0] == '#' && strspn(digits, "0123456789abcdef") == 8)
        return (uint32_t)strtoul(digits, NULL, 16);
    const uint32_t hash = (uint32_t)XXH3_64bits(folded, size);
    return MAX(hash, 1);
}

void player_hash_to_text(uint32_t hash, char text[PLAYER_TEXT_SIZE]) {
    snprintf(text, PLAYER_TEXT_SIZE, hash == PLAYER_UNKNOWN ? "?" : "#%08" PRIx32, hash);
}
