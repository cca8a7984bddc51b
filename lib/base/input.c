#include "base/input.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input_source.h"

enum {
    STAGE_BYTES = 1 << 14,
    HELD_BYTES = INPUT_MAX_LINE_BYTES + INPUT_PEEK_BYTES,
    PIPE_BYTES = 1 << 20,
    MEMBER_SUFFIX_BYTES = sizeof((Source *)NULL)->member + 2,
    REPLACEMENT_CHARACTER = 0xfffd,
};

typedef enum { ENCODING_UNKNOWN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } Encoding;

struct Input {
    char *name;
    size_t path_length; /* The name has room for a member's after it. */
    uint64_t line_number;
    const Unpacker *unpacker; /* NULL for plain text. */
    void *unpacker_state;
    Encoding encoding;
    bool at_end, after_cr, told_cut_short, gave_member;
    uint32_t high_surrogate;
    size_t staged_at, staged_size; /* UTF-8 that was decoded ahead of the reader. */
    size_t held_at, held_end;      /* Finished text that was peeked at, or read past a line. */
    char staged[STAGE_BYTES * 2];
    char held[HELD_BYTES + 1];
    Source source;
};

static Status choose_unpacker(Input *input, Error *err) {
    static const Unpacker *const unpackers[] = {&unpacker_zstd, &unpacker_gzip, &unpacker_bzip2,
                                                &unpacker_zip};
    TRY(source_fill(&input->source, 10, err));
    for (size_t i = 0; i < COUNT_OF(unpackers); i++) {
        if (!unpackers[i]->recognises(input->source.next, input->source.available)) continue;
        if (!(input->unpacker_state = unpackers[i]->open())) return error_no_memory(err);
        input->unpacker = unpackers[i];
    }
    return OK;
}

static Status open_source(Input *input, const char *path, Error *err) {
    Source *source = &input->source;
    source->next = source->buffer;
    source->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0) return error_errno(err, "cannot open");
    if (S_ISDIR(status.st_mode)) return error_set(err, ERR_IO, "is a folder; name the files in it");
    /* Lets the program that feeds us run ahead. It is no loss if the system refuses. */
    if (S_ISFIFO(status.st_mode)) fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
    return choose_unpacker(input, err);
}

Status input_open(const char *path, Input **out, Error *err) {
    Input *input = calloc(1, sizeof *input);
    *out = NULL;
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    if (!input || !(input->name = malloc(strlen(name) + MEMBER_SUFFIX_BYTES))) {
        free(input);
        return error_no_memory(err);
    }
    input->path_length = strlen(name);
    memcpy(input->name, name, input->path_length + 1);
    const Status status = error_prefix(err, open_source(input, path, err), "%s", input->name);
    if (status == OK)
        *out = input;
    else
        input_close(input);
    return status;
}

void input_close(Input *input) {
    if (!input) return;
    if (input->unpacker) input->unpacker->close(input->unpacker_state);
    if (input->source.fd >= 0) close(input->source.fd);
    free(input->name);
    free(input);
}

void input_set_threads(Input *input, int threads) { input->source.threads = threads; }
const char *input_name(const Input *input) { return input->name; }
uint64_t input_line_number(const Input *input) { return input->line_number; }
bool input_cut_short(const Input *input) { return input->source.cut_short; }
bool input_lost_line(const Input *input) { return input->told_cut_short; }
uint64_t input_bytes_done(const Input *input) {
    return input->source.bytes_read - input->source.available;
}

Status input_next_member(Input *input, bool *found, Error *err) {
    *found = !input->gave_member;
    input->gave_member = true;
    if (!input->unpacker || !input->unpacker->next_member) return OK;
    char *suffix = input->name + input->path_length;
    *suffix = '\0';
    const Status status =
        input->unpacker->next_member(input->unpacker_state, &input->source, found, err);
    TRY(error_prefix(err, status, "%s", input->name));
    if (!*found) return OK;
    /* zip calls what it read from a pipe "-". */
    if (strcmp(input->source.member, "-") != 0)
        snprintf(suffix, MEMBER_SUFFIX_BYTES, "(%s)", input->source.member);
    input->encoding = ENCODING_UNKNOWN;
    input->at_end = input->after_cr = false;
    input->line_number = input->high_surrogate = 0;
    input->staged_at = input->staged_size = input->held_at = input->held_end = 0;
    return OK;
}

/* Fills `capacity` unpacked bytes, or fewer at the end. */
static Status unpack(Input *input, void *out, size_t capacity, size_t *size, Error *err) {
    for (*size = 0; *size < capacity && !input->at_end;) {
        uint8_t *next = (uint8_t *)out + *size;
        size_t got = 0;
        const Status status = input->unpacker
                                  ? input->unpacker->read(input->unpacker_state, &input->source,
                                                          next, capacity - *size, &got, err)
                                  : source_read(&input->source, next, capacity - *size, &got, err);
        input->at_end = status != OK || got == 0;
        TRY(error_prefix(err, status, "%s", input->name));
        *size += got;
    }
    return OK;
}

static char *put_utf8(char *out, uint32_t code) {
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(more == 0 ? code : (0xff80u >> more) | code >> 6 * more);
    for (int i = more - 1; i >= 0; i--) *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return out;
}

static size_t decode_utf16(Input *input, const uint8_t *bytes, size_t size) {
    const int high = input->encoding == ENCODING_UTF16_LE;
    char *out = input->staged;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t code = (uint32_t)bytes[i + high] << 8 | bytes[i + !high];
        const uint32_t pending = input->high_surrogate;
        input->high_surrogate = code >> 10 == 0x36 ? code : 0;
        if (code >> 10 == 0x37)
            code = pending ? 0x10000 + ((pending & 0x3ff) << 10 | (code & 0x3ff))
                           : REPLACEMENT_CHARACTER;
        if (!input->high_surrogate) out = put_utf8(out, code);
    }
    return (size_t)(out - input->staged);
}

/* Without a byte order mark, UTF-16 shows in the NULs beside its first ASCII characters. */
static Encoding guess_encoding(const uint8_t *b, size_t size) {
    if (size >= 2 && b[0] == 0xff && b[1] == 0xfe) return ENCODING_UTF16_LE;
    if (size >= 2 && b[0] == 0xfe && b[1] == 0xff) return ENCODING_UTF16_BE;
    if (size >= 6 && b[0] && b[2] && b[4] && !(b[1] | b[3] | b[5])) return ENCODING_UTF16_LE;
    if (size >= 6 && b[1] && b[3] && b[5] && !(b[0] | b[2] | b[4])) return ENCODING_UTF16_BE;
    return ENCODING_BYTES;
}

static Status stage(Input *input, Error *err) {
    uint8_t bytes[STAGE_BYTES];
    size_t size;
    TRY(unpack(input, bytes, sizeof bytes, &size, err));
    const bool is_start = input->encoding == ENCODING_UNKNOWN;
    if (is_start) input->encoding = guess_encoding(bytes, size);
    if (input->encoding == ENCODING_BYTES)
        memcpy(input->staged, bytes, size);
    else
        size = decode_utf16(input, bytes, size);
    input->staged_size = size;
    input->staged_at = 0;
    while (is_start && size - input->staged_at >= 3 &&
           memcmp(input->staged + input->staged_at, "\xef\xbb\xbf", 3) == 0)
        input->staged_at += 3;
    return OK;
}

/* Gives at least one byte, or none at the end. */
static Status decode(Input *input, char *text, size_t capacity, size_t *size, Error *err) {
    while (input->staged_at == input->staged_size) {
        if (input->encoding == ENCODING_BYTES || input->at_end)
            return unpack(input, text, capacity, size, err);
        TRY(stage(input, err));
    }
    *size = MIN(capacity, input->staged_size - input->staged_at);
    memcpy(text, input->staged + input->staged_at, *size);
    input->staged_at += *size;
    return OK;
}

/* Returns the new size of the text, which is not empty. */
static size_t unify_line_ends(Input *input, char *text, size_t size) {
    const char *from = text + (input->after_cr && text[0] == '\n'), *end = text + size;
    char *to = text;
    input->after_cr = end[-1] == '\r';
    while (from < end) {
        const char *cr = memchr(from, '\r', (size_t)(end - from));
        const size_t run = (size_t)((cr ? cr : end) - from);
        if (to != from) memmove(to, from, run);
        to += run;
        if (!cr) break;
        from = cr + 1 + (cr + 1 < end && cr[1] == '\n');
        *to++ = '\n';
    }
    return (size_t)(to - text);
}

static Status read_text(Input *input, char *text, size_t capacity, size_t *size, Error *err) {
    for (*size = 0; *size < capacity;) {
        size_t got;
        TRY(decode(input, text + *size, capacity - *size, &got, err));
        if (got == 0) break;
        *size += unify_line_ends(input, text + *size, got);
    }
    return OK;
}

Status input_read(Input *input, char *text, size_t capacity, size_t *size, Error *err) {
    const size_t held = MIN(capacity, input->held_end - input->held_at);
    memcpy(text, input->held + input->held_at, held);
    input->held_at += held;
    const Status status = read_text(input, text + held, capacity - held, size, err);
    *size += held;
    return status;
}

static Status hold_more(Input *input, size_t *added, Error *err) {
    input->held_end -= input->held_at;
    memmove(input->held, input->held + input->held_at, input->held_end);
    input->held_at = 0;
    TRY(read_text(input, input->held + input->held_end, INPUT_PEEK_BYTES, added, err));
    input->held_end += *added;
    return OK;
}

Status input_peek(Input *input, const char **text, size_t *size, Error *err) {
    size_t added;
    if (input->held_end - input->held_at < INPUT_PEEK_BYTES) TRY(hold_more(input, &added, err));
    *text = input->held + input->held_at;
    *size = MIN(input->held_end - input->held_at, INPUT_PEEK_BYTES);
    return OK;
}

Status input_read_line(Input *input, char **line, Error *err) {
    bool too_long = false;
    char *end;
    *line = NULL;
    for (size_t added = 1;;) {
        const size_t held = input->held_end - input->held_at;
        if ((end = memchr(input->held + input->held_at, '\n', held)) || added == 0) break;
        too_long |= held > INPUT_MAX_LINE_BYTES;
        if (too_long) input->held_at = input->held_end;
        TRY(hold_more(input, &added, err));
    }
    const bool is_cut = !end && input_cut_short(input) && !input->told_cut_short;
    if (!end && !too_long && !is_cut && input->held_at == input->held_end) return OK;

    char *start = input->held + input->held_at;
    input->held_at = end ? (size_t)(end + 1 - input->held) : input->held_end;
    if (!end) end = input->held + input->held_end;
    input->line_number++;
    input->told_cut_short |= is_cut;
    if (is_cut)
        return error_set(err, ERR_FORMAT, "%s:%" PRIu64 ": the file is cut short here", input->name,
                         input->line_number);
    if (too_long || end - start > INPUT_MAX_LINE_BYTES)
        return error_set(err, ERR_LIMIT, "%s:%" PRIu64 ": the line is over the limit of 1 MiB",
                         input->name, input->line_number);
    for (char *c = start; c < end; c++)
        if (*c == '\0' || *c == '\x1a') *c = ' ';
    *end = '\0';
    *line = start;
    return OK;
}
