#include "base/input_archive.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/libarchive.h"

enum { TAR_MAGIC_AT = 257, TAR_BLOCK_BYTES = 512 };

typedef enum { FORMAT_NONE, FORMAT_ZIP, FORMAT_TAR, FORMAT_7Z } ArchiveFormat;
static const char *const format_names[] = {"", "zip", "tar", "7z"};

typedef enum {
    HOLDS_NO_GAMES,
    HOLDS_ANYTHING,
    HOLDS_PGN,
    HOLDS_CSV,
    HOLDS_EPD,
    HOLDS_POSITIONS,
    HOLDS_COMPRESSED,
    HOLDS_ARCHIVE,
} Holds;

struct Archive {
    Libarchive lib;
    struct archive *reader;
    locale_t utf8; /* In the C locale, libarchive gives no name that is not ASCII. */
    ArchiveFormat format;
    Source *source;
    Status source_status; /* What went wrong under libarchive's callback. */
    Error source_error;
    bool ran_out, cut_short, at_end, in_member;
    Holds kind_so_far;
    const uint8_t *block; /* What is left of libarchive's last one. */
    size_t block_size;
    int64_t member_bytes;
    char name[ARCHIVE_NAME_BYTES];
};

static Holds judge_suffix(const char *suffix, size_t length) {
    static const struct {
        const char *suffix;
        Holds holds;
    } kinds[] = {
        {"txt", HOLDS_ANYTHING},    {"pgn", HOLDS_PGN},           {"csv", HOLDS_CSV},
        {"tsv", HOLDS_CSV},         {"epd", HOLDS_EPD},           {"fen", HOLDS_EPD},
        {"jsonl", HOLDS_POSITIONS}, {"binpack", HOLDS_POSITIONS}, {"plain", HOLDS_POSITIONS},
        {"data", HOLDS_POSITIONS},  {"bf", HOLDS_POSITIONS},      {"vf", HOLDS_POSITIONS},
        {"zst", HOLDS_COMPRESSED},  {"gz", HOLDS_COMPRESSED},     {"bz2", HOLDS_COMPRESSED},
        {"xz", HOLDS_COMPRESSED},   {"zip", HOLDS_ARCHIVE},       {"7z", HOLDS_ARCHIVE},
        {"rar", HOLDS_ARCHIVE},     {"tar", HOLDS_ARCHIVE},       {"tgz", HOLDS_ARCHIVE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strlen(kinds[i].suffix) == length && strncasecmp(suffix, kinds[i].suffix, length) == 0)
            return kinds[i].holds;
    /* lc0's chunks are named training.NUMBER.gz. */
    return length > 0 && strspn(suffix, "0123456789") >= length ? HOLDS_ANYTHING : HOLDS_NO_GAMES;
}

static Holds judge_name(const char *name, size_t length, bool may_be_compressed) {
    if (length == 0 || name[0] == '.') return HOLDS_NO_GAMES;
    const char *dot = memrchr(name, '.', length);
    const size_t stem = dot ? (size_t)(dot - name) : length;
    const Holds holds = dot ? judge_suffix(dot + 1, length - stem - 1) : HOLDS_ANYTHING;
    if (holds == HOLDS_COMPRESSED && may_be_compressed) return judge_name(name, stem, false);
    const bool is_notice = !strncasecmp(name, "readme", 6) || !strncasecmp(name, "licens", 6);
    return holds == HOLDS_ANYTHING && is_notice ? HOLDS_NO_GAMES : holds;
}

static ArchiveFormat recognise(const uint8_t *start, size_t size) {
    if (size >= 4 && memcmp(start, "PK\3\4", 4) == 0) return FORMAT_ZIP;
    if (size >= 6 && memcmp(start, "7z\xbc\xaf\x27\x1c", 6) == 0) return FORMAT_7Z;
    const uint8_t *magic = start + TAR_MAGIC_AT;
    const bool is_tar = size >= TAR_BLOCK_BYTES &&
                        (memcmp(magic, "ustar", 6) == 0 || memcmp(magic, "ustar  ", 8) == 0);
    return is_tar ? FORMAT_TAR : FORMAT_NONE;
}

static la_ssize_t feed(struct archive *reader, void *state, const void **block) {
    (void)reader;
    Archive *archive = state;
    Source *source = archive->source;
    if (archive->source_status == OK)
        archive->source_status = source_fill(source, 1, &archive->source_error);
    if (archive->source_status != OK) return -1;
    const size_t size = source->available;
    *block = source->next;
    source_consume(source, size);
    archive->ran_out = size == 0;
    return (la_ssize_t)size;
}

static la_int64_t seek(struct archive *reader, void *state, la_int64_t offset, int whence) {
    (void)reader;
    Archive *archive = state;
    archive->ran_out = false;
    const int64_t place = source_seek(archive->source, offset, whence);
    return place < 0 ? ARCHIVE_FATAL : place;
}

/* libarchive has given up. That is no error if it only ran out of bytes. */
static Status stop(Archive *archive, Error *err) {
    archive->at_end = true;
    archive->in_member = false;
    if (archive->source_status != OK)
        return error_set(err, archive->source_status, "%s", archive->source_error.message);
    archive->cut_short = archive->ran_out;
    if (archive->cut_short) return OK;
    const char *cause = archive->lib.archive_error_string(archive->reader);
    if (!cause) cause = "it may be cut short";
    return error_set(err, ERR_IO,
                     "damaged or unsupported %s data (%.*s); fetch the file again, or unpack it",
                     format_names[archive->format], (int)strcspn(cause, "\n"), cause);
}

Status members_open(Source *source, Archive **out, Error *err) {
    TRY(source_fill(source, TAR_BLOCK_BYTES, err));
    const ArchiveFormat format = recognise(source->next, source->available);
    if (format == FORMAT_NONE) return OK;
    const bool can_seek = source_can_seek(source);
    if (format == FORMAT_7Z && !can_seek)
        return error_set(err, ERR_UNSUPPORTED,
                         "a 7z archive has its index last, so name its file instead of piping it");
    Archive *archive = *out = calloc(1, sizeof *archive);
    if (!archive) return error_no_memory(err);
    archive->format = format;
    archive->source = source;
    archive->at_end = true;
    const Libarchive *lib = &archive->lib;
    TRY(libarchive_load(&archive->lib, err));
    if (!(archive->reader = lib->archive_read_new())) return error_no_memory(err);
    archive->at_end = false;
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (format == FORMAT_ZIP) lib->archive_read_support_format_zip(archive->reader);
    if (format == FORMAT_TAR) lib->archive_read_support_format_tar(archive->reader);
    if (format == FORMAT_7Z) lib->archive_read_support_format_7zip(archive->reader);
    if (can_seek) lib->archive_read_set_seek_callback(archive->reader, seek);
    const int result = lib->archive_read_open(archive->reader, archive, NULL, feed, NULL);
    return result == ARCHIVE_OK ? OK : stop(archive, err);
}

void members_close(Archive *archive) {
    if (!archive) return;
    if (archive->reader) archive->lib.archive_read_free(archive->reader);
    if (archive->utf8) freelocale(archive->utf8);
    free(archive);
}

bool members_cut_short(const Archive *archive) { return archive->cut_short; }

/* By blocks, since archive_read_data() drops what it has gathered when the file ends early. */
static Status next_block(Archive *archive, Error *err) {
    const void *block = NULL;
    la_int64_t offset = archive->member_bytes;
    const int result = archive->lib.archive_read_data_block(archive->reader, &block,
                                                            &archive->block_size, &offset);
    archive->block = block;
    if (!block || result == ARCHIVE_EOF) archive->block_size = 0;
    if (archive->block_size > 0 && offset != archive->member_bytes)
        return error_set(err, ERR_UNSUPPORTED, "is stored as a sparse file; unpack it first");
    archive->member_bytes += (int64_t)archive->block_size;
    archive->in_member = result == ARCHIVE_OK;
    return result == ARCHIVE_OK || result == ARCHIVE_EOF ? OK : stop(archive, err);
}

static Status read_member(void *state, Source *from, uint8_t *out, size_t capacity, size_t *size,
                          Error *err) {
    (void)from;
    Archive *archive = state;
    while (archive->block_size == 0 && archive->in_member) TRY(next_block(archive, err));
    *size = MIN(capacity, archive->block_size);
    if (*size == 0) return OK;
    memcpy(out, archive->block, *size);
    archive->block += *size;
    archive->block_size -= *size;
    return OK;
}

static Status finish(Archive *archive, Error *err) {
    archive->at_end = true;
    /* The checksum of a compressed archive comes after its end. */
    Source *source = archive->source;
    while (source->decoder && !source->at_end) {
        source_consume(source, source->available);
        TRY(source_fill(source, 1, err));
    }
    /* A tar that stops between two members lacks only its closing blocks. */
    archive->cut_short = (archive->format == FORMAT_TAR && archive->ran_out) ||
                         (source->decoder && source->from->cut_short);
    if (archive->kind_so_far != HOLDS_NO_GAMES || archive->cut_short) return OK;
    return error_set(err, ERR_UNSUPPORTED,
                     "this %s holds no .pgn, .csv or .epd file; save a spreadsheet as CSV",
                     format_names[archive->format]);
}

static Status accept_member(Archive *archive, struct archive_entry *entry, const char *path,
                            bool as_one_text, Error *err) {
    const size_t length = MIN(strlen(path), sizeof archive->name - 1);
    for (size_t i = 0; i < length; i++)
        archive->name[i] = (char)(path[i] >= ' ' && path[i] < 0x7f ? path[i] : '?');
    archive->name[length] = '\0';
    const char *name = path_basename(path), *format = format_names[archive->format];
    /* A zip that holds both games.pgn and games.pgn.gz must not give each game twice. */
    const Holds holds = judge_name(name, strlen(name), archive->format != FORMAT_ZIP);
    if (holds == HOLDS_NO_GAMES || archive->lib.archive_entry_filetype(entry) != AE_IFREG)
        return OK;
    if (holds >= HOLDS_COMPRESSED)
        return error_set(err, ERR_UNSUPPORTED, "the %s holds the packed file %s; unpack it first",
                         format, archive->name);
    if (archive->lib.archive_entry_is_encrypted(entry))
        return error_set(err, ERR_UNSUPPORTED, "%s is encrypted; unpack the %s first",
                         archive->name, format);
    if (as_one_text && holds > HOLDS_ANYTHING && archive->kind_so_far > HOLDS_ANYTHING &&
        holds != archive->kind_so_far)
        return error_set(err, ERR_UNSUPPORTED,
                         "the %s mixes PGN, CSV or EPD files; unpack it first", format);
    archive->kind_so_far = MAX(archive->kind_so_far, holds);
    archive->in_member = true;
    archive->member_bytes = 0;
    return OK;
}

static Status next_header(Archive *archive, bool as_one_text, Error *err) {
    struct archive_entry *entry;
    const locale_t before = uselocale(archive->utf8);
    const int result = archive->lib.archive_read_next_header(archive->reader, &entry);
    const bool has_entry = result == ARCHIVE_OK || result == ARCHIVE_WARN;
    const char *path = has_entry ? archive->lib.archive_entry_pathname(entry) : NULL;
    uselocale(before);
    if (has_entry) return accept_member(archive, entry, path ? path : "?", as_one_text, err);
    return result == ARCHIVE_EOF ? finish(archive, err) : stop(archive, err);
}

Status members_next(Archive *archive, bool as_one_text, Source **top, const char **name,
                    Error *err) {
    static const Decoder member = {.read = read_member};
    archive->in_member = false;
    archive->block_size = 0;
    TRY(source_push(top, &member, archive, err));
    while (!archive->in_member && !archive->at_end) TRY(next_header(archive, as_one_text, err));
    *name = archive->in_member ? archive->name : NULL;
    return OK;
}
