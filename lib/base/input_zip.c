/* Reads a zip from the front, by its local headers, so that it also works on a pipe or a partial
 * download. Members that may hold games follow one another, and the others are passed over. */
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/input_source.h"

enum {
    MEMBER_MAGIC = 0x04034b50,
    DESCRIPTOR_MAGIC = 0x08074b50,
    DIRECTORY_MAGIC = 0x02014b50,
    HEADER_BYTES = 30,
    FLAG_ENCRYPTED = 1,
    FLAG_SIZES_FOLLOW = 8,
    METHOD_STORED = 0,
    EXTRA_ZIP64 = 1,
};

typedef enum { HOLDS_NO_GAMES, HOLDS_TEXT, HOLDS_PGN, HOLDS_CSV, HOLDS_EPD, HOLDS_PACKED } Holds;

typedef struct {
    z_stream stream;
    Holds kind_so_far;
    bool at_end, in_member, is_wanted, is_stored, sizes_follow, is_zip64, needs_line_end;
    bool stops_at_members;
    uint64_t stored_left;
    uint32_t crc, expected_crc;
} Zip;

static bool zip_recognises(const uint8_t *start, size_t size) {
    return size >= 4 && load_u32(start) == MEMBER_MAGIC;
}

static void *zip_open(void) {
    Zip *zip = calloc(1, sizeof *zip);
    if (zip && inflateInit2(&zip->stream, -MAX_WBITS) == Z_OK) return zip;
    free(zip);
    return NULL;
}

static void zip_close(void *state) {
    inflateEnd(&((Zip *)state)->stream);
    free(state);
}

static Holds judge_name(const char *path, size_t length) {
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    length -= (size_t)(name - path);
    if (length == 0 || name[0] == '.') return HOLDS_NO_GAMES;
    const bool is_notice =
        length >= 6 && (!strncasecmp(name, "readme", 6) || !strncasecmp(name, "licens", 6));
    const Holds text = is_notice ? HOLDS_NO_GAMES : HOLDS_TEXT;
    const char *dot = memrchr(name, '.', length);
    if (!dot) return text;
    const size_t suffix_length = length - (size_t)(dot - name);
    static const struct {
        const char *suffix;
        Holds holds;
    } kinds[] = {{".txt", HOLDS_TEXT},   {".pgn", HOLDS_PGN},   {".csv", HOLDS_CSV},
                 {".tsv", HOLDS_CSV},    {".epd", HOLDS_EPD},   {".fen", HOLDS_EPD},
                 {".zst", HOLDS_PACKED}, {".gz", HOLDS_PACKED}, {".bz2", HOLDS_PACKED},
                 {".zip", HOLDS_PACKED}, {".xz", HOLDS_PACKED}, {".7z", HOLDS_PACKED},
                 {".rar", HOLDS_PACKED}, {".tar", HOLDS_PACKED}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strlen(kinds[i].suffix) == suffix_length &&
            !strncasecmp(dot, kinds[i].suffix, suffix_length))
            return kinds[i].holds == HOLDS_TEXT ? text : kinds[i].holds;
    return HOLDS_NO_GAMES;
}

static void read_extra_fields(Zip *zip, const uint8_t *extra, size_t size) {
    zip->is_zip64 = false;
    for (size_t at = 0; at + 4 <= size; at += 4 + (size_t)load_u16(extra + at + 2)) {
        if (load_u16(extra + at) != EXTRA_ZIP64) continue;
        zip->is_zip64 = true;
        if (zip->stored_left == UINT32_MAX && at + 12 <= size)
            zip->stored_left = load_u64(extra + at + 4);
    }
}

/* *whole is false, and the text at its end, if the file stops before `size` more bytes. */
static Status need(Zip *zip, Source *source, size_t size, bool *whole, Error *err) {
    TRY(source_fill(source, size, err));
    *whole = source->available >= size;
    if (!*whole) zip->at_end = source->cut_short = true;
    return OK;
}

static Status accept_member(Zip *zip, const uint8_t *header, Holds holds, Error *err) {
    const int flags = load_u16(header + 6), method = load_u16(header + 8);
    zip->is_wanted = holds != HOLDS_NO_GAMES;
    zip->is_stored = method == METHOD_STORED;
    zip->sizes_follow = flags & FLAG_SIZES_FOLLOW;
    zip->expected_crc = load_u32(header + 14);
    zip->crc = 0;
    if (flags & FLAG_ENCRYPTED)
        return error_set(err, ERR_UNSUPPORTED, "the zip is encrypted; unzip it first");
    if (!zip->is_stored && method != Z_DEFLATED)
        return error_set(err, ERR_UNSUPPORTED, "the zip uses packing method %d; unzip it first",
                         method);
    if (zip->is_stored && zip->sizes_follow && zip->stored_left == 0 && zip->is_wanted)
        return error_set(err, ERR_UNSUPPORTED,
                         "the zip gives no size for a member; unzip it first");
    if (!zip->stops_at_members && holds > HOLDS_TEXT && zip->kind_so_far > HOLDS_TEXT &&
        holds != zip->kind_so_far)
        return error_set(err, ERR_UNSUPPORTED,
                         "the zip mixes PGN, CSV or EPD files; unzip it first");
    zip->kind_so_far = MAX(zip->kind_so_far, holds);
    zip->in_member = true;
    inflateReset(&zip->stream);
    return OK;
}

static void name_member(Source *source, const uint8_t *name, size_t length) {
    length = MIN(length, sizeof source->member - 1);
    for (size_t i = 0; i < length; i++)
        source->member[i] = name[i] >= ' ' && name[i] < 0x7f ? (char)name[i] : '?';
    source->member[length] = '\0';
}

static Status begin_member(Zip *zip, Source *source, Error *err) {
    bool whole;
    TRY(need(zip, source, HEADER_BYTES, &whole, err));
    if (!whole) return OK;
    if (load_u32(source->next) == DIRECTORY_MAGIC) {
        zip->at_end = true;
        if (zip->kind_so_far != HOLDS_NO_GAMES) return OK;
        return error_set(err, ERR_UNSUPPORTED,
                         "this zip holds no .pgn, .csv or .epd file; save a spreadsheet as CSV");
    }
    if (load_u32(source->next) != MEMBER_MAGIC)
        return source_damaged(source, "zip", "no header", err);
    const size_t name_size = load_u16(source->next + 26), extra_size = load_u16(source->next + 28);
    TRY(need(zip, source, HEADER_BYTES + name_size + extra_size, &whole, err));
    if (!whole) return OK;
    const uint8_t *header = source->next, *name = header + HEADER_BYTES;
    zip->stored_left = load_u32(header + 22);
    read_extra_fields(zip, name + name_size, extra_size);
    source_consume(source, HEADER_BYTES + name_size + extra_size);
    name_member(source, name, name_size);
    const Holds holds = judge_name((const char *)name, name_size);
    if (holds == HOLDS_PACKED)
        return error_set(err, ERR_UNSUPPORTED, "the zip holds the packed file %s; unzip it first",
                         source->member);
    return accept_member(zip, header, holds, err);
}

static Status end_member(Zip *zip, Source *source, Error *err) {
    zip->in_member = false;
    if (zip->sizes_follow) {
        bool whole;
        const size_t size = zip->is_zip64 || zip->stream.total_out > UINT32_MAX ? 20 : 12;
        TRY(need(zip, source, 4 + size, &whole, err));
        if (!whole) return OK;
        if (load_u32(source->next) == DESCRIPTOR_MAGIC) source_consume(source, 4);
        zip->expected_crc = load_u32(source->next);
        source_consume(source, size);
    }
    return zip->crc == zip->expected_crc ? OK
                                         : source_damaged(source, "zip", "wrong checksum", err);
}

static Status read_member(Zip *zip, Source *source, uint8_t *out, size_t capacity, size_t *size,
                          Error *err) {
    int result;
    if (zip->is_stored) {
        TRY(source_read(source, out, MIN(capacity, zip->stored_left), size, err));
        zip->stored_left -= *size;
        result = zip->stored_left == 0 ? Z_STREAM_END : *size > 0 ? Z_OK : Z_BUF_ERROR;
    } else {
        TRY(source_fill(source, 1, err));
        zip->stream.next_in = source->next;
        zip->stream.avail_in = (uInt)source->available;
        zip->stream.next_out = out;
        zip->stream.avail_out = (uInt)capacity;
        result = inflate(&zip->stream, Z_NO_FLUSH);
        source_consume(source, (size_t)(zip->stream.next_in - source->next));
        *size = capacity - zip->stream.avail_out;
    }
    zip->crc = (uint32_t)crc32(zip->crc, out, (uInt)*size);
    if (result == Z_STREAM_END) return end_member(zip, source, err);
    if (result == Z_BUF_ERROR)
        zip->at_end = source->cut_short = true;
    else if (result != Z_OK)
        return source_damaged(source, "zip", zip->stream.msg, err);
    return OK;
}

static Status zip_read(void *state, Source *source, uint8_t *out, size_t capacity, size_t *size,
                       Error *err) {
    Zip *zip = state;
    for (*size = 0; *size == 0 && !zip->at_end;) {
        if (zip->in_member) {
            TRY(read_member(zip, source, out, MIN(capacity, GIB), size, err));
            if (!zip->is_wanted) *size = 0;
            /* A last byte of NUL is the second half of a UTF-16 character. */
            if (*size > 0) zip->needs_line_end = out[*size - 1] != '\n' && out[*size - 1] != 0;
            continue;
        }
        if (zip->stops_at_members) break;
        TRY(begin_member(zip, source, err));
        if (zip->in_member && zip->is_wanted && zip->needs_line_end) out[(*size)++] = '\n';
    }
    return OK;
}

static Status zip_next_member(void *state, Source *source, bool *found, Error *err) {
    Zip *zip = state;
    zip->stops_at_members = true;
    for (*found = false; !*found && !zip->at_end;) {
        if (zip->in_member) {
            uint8_t unread[1 << 14];
            size_t size;
            TRY(read_member(zip, source, unread, sizeof unread, &size, err));
            continue;
        }
        TRY(begin_member(zip, source, err));
        *found = zip->in_member && zip->is_wanted;
    }
    return OK;
}

const Unpacker unpacker_zip = {zip_recognises, zip_open, zip_read, zip_close, zip_next_member};
