#include "base/input.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/input_archive.h"

enum {
    STAGE_BYTES = 1 << 14,
    HELD_BYTES = INPUT_MAX_LINE_BYTES + INPUT_PEEK_BYTES,
    MEMBER_SUFFIX_BYTES = ARCHIVE_NAME_BYTES + 2,
};

struct Input {
    char *name;
    size_t path_length; /* The name has room for a member's after it. */
    uint64_t line_number;
    Source *file;
    Source *contents; /* The file once decompressed. NULL until the first read. */
    Archive *archive; /* If that is what they are. */
    Source *top;      /* What the reader gets. */
    iconv_t utf16;    /* NULL for any other text. */
    bool by_member, in_text, after_cr, in_line, told_cut_short;
    size_t staged_at, staged_size; /* UTF-8 that was decoded ahead of the reader. */
    size_t held_at, held_end;      /* Finished text that was peeked at, or read past a line. */
    char staged[STAGE_BYTES];
    char held[HELD_BYTES + 1];
};

static Status with_name(const Input *input, Status status, Error *err) {
    return error_prefix(err, status, "%s", input->name);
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
    const Status status = with_name(input, source_open_file(path, &input->file, err), err);
    input->top = input->file;
    if (status == OK)
        *out = input;
    else
        input_close(input);
    return status;
}

static void end_text(Input *input) {
    if (input->utf16) iconv_close(input->utf16);
    input->utf16 = NULL;
    input->in_text = input->after_cr = false;
    input->staged_at = input->staged_size = 0;
}

void input_close(Input *input) {
    if (!input) return;
    end_text(input);
    members_close(input->archive);
    source_pop_to(&input->top, NULL);
    free(input->name);
    free(input);
}

void input_set_threads(Input *input, int threads) { input->file->threads = threads; }
const char *input_name(const Input *input) { return input->name; }
uint64_t input_line_number(const Input *input) { return input->line_number; }
bool input_lost_line(const Input *input) { return input->told_cut_short; }

bool input_cut_short(const Input *input) {
    return input->archive ? members_cut_short(input->archive) : input->file->cut_short;
}

uint64_t input_bytes_done(const Input *input) {
    return input->file->bytes_read - input->file->available;
}

/* Past the last member, `top` is an empty one. */
static Status open_member(Input *input, bool *found, Error *err) {
    const Source *compressed = input->top != input->contents ? input->top->from : NULL;
    if (compressed && compressed->cut_short && !members_cut_short(input->archive))
        return error_set(err, ERR_IO, "%s: was cut short before it was put in the archive",
                         input->name);
    end_text(input);
    source_pop_to(&input->top, input->contents);
    char *suffix = input->name + input->path_length;
    *suffix = '\0';
    const char *member = NULL;
    TRY(with_name(input, members_next(input->archive, !input->by_member, &input->top, &member, err),
                  err));
    *found = member != NULL;
    /* zip calls what it read from a pipe "-". */
    if (member && input->by_member && strcmp(member, "-") != 0)
        snprintf(suffix, MEMBER_SUFFIX_BYTES, "(%s)", member);
    return with_name(input, source_decompress(&input->top, err), err);
}

/* Looks into the file, which waits for the first read so that the threads are known. */
static Status start(Input *input, bool *found, Error *err) {
    *found = !input->contents;
    if (input->contents) return OK;
    const Status status = source_decompress(&input->top, err);
    input->contents = input->top;
    TRY(with_name(input, status, err));
    TRY(with_name(input, members_open(input->contents, &input->archive, err), err));
    return input->archive ? open_member(input, found, err) : OK;
}

Status input_next_member(Input *input, bool *found, Error *err) {
    input->by_member = true;
    if (!input->archive) return start(input, found, err);
    TRY(open_member(input, found, err));
    if (*found) input->line_number = input->held_at = input->held_end = 0;
    return OK;
}

Status input_peek_bytes(Input *input, const uint8_t **bytes, size_t *size, Error *err) {
    bool found;
    TRY(start(input, &found, err));
    TRY(with_name(input, source_fill(input->top, INPUT_PEEK_BYTES, err), err));
    *bytes = input->top->next;
    *size = MIN(input->top->available, INPUT_PEEK_BYTES);
    return OK;
}

Status input_read_bytes(Input *input, void *bytes, size_t capacity, size_t *size, Error *err) {
    bool found;
    *size = 0;
    TRY(start(input, &found, err));
    return with_name(input, source_read(input->top, bytes, capacity, size, err), err);
}

static bool skip_marks(Source *source, const char *mark) {
    const size_t before = source->available, size = strlen(mark);
    while (source->available >= size && memcmp(source->next, mark, size) == 0)
        source_consume(source, size);
    return source->available < before;
}

/* Without a byte order mark, UTF-16 shows in the NULs beside its first ASCII characters. */
static bool is_utf16(Source *source, const char *mark, int high) {
    const uint8_t *b = source->next;
    return skip_marks(source, mark) || (source->available >= 6 && b[!high] && b[2 + !high] &&
                                        b[4 + !high] && !(b[high] | b[2 + high] | b[4 + high]));
}

static Status begin_text(Input *input, Error *err) {
    const uint8_t *unused;
    size_t size;
    TRY(input_peek_bytes(input, &unused, &size, err));
    input->in_text = true;
    if (skip_marks(input->top, "\xef\xbb\xbf")) return OK;
    const char *encoding = is_utf16(input->top, "\xff\xfe", 1)   ? "UTF-16LE"
                           : is_utf16(input->top, "\xfe\xff", 0) ? "UTF-16BE"
                                                                 : NULL;
    if (!encoding) return OK;
    iconv_t utf16 = iconv_open("UTF-8", encoding);
    if ((intptr_t)utf16 == -1)
        return error_errno(err, "%s: iconv cannot read %s", input->name, encoding);
    input->utf16 = utf16;
    return OK;
}

/* Stages at least one byte, or none at the end. Half a surrogate pair is passed over. */
static Status stage_utf16(Input *input, Error *err) {
    Source *source = input->top;
    input->staged_at = input->staged_size = 0;
    while (input->staged_size == 0) {
        TRY(with_name(input, source_fill(source, 4, err), err));
        if (source->available < 2) break;
        char *from = (char *)source->next, *to = input->staged;
        size_t left = source->available, room = sizeof input->staged;
        iconv(input->utf16, &from, &left, &to, &room);
        input->staged_size = sizeof input->staged - room;
        source_consume(source, MAX(source->available - left, 2));
    }
    return OK;
}

/* Gives at least one byte, or none at the end. */
static Status decode(Input *input, char *text, size_t capacity, size_t *size, Error *err) {
    if (!input->in_text) TRY(begin_text(input, err));
    if (!input->utf16) return input_read_bytes(input, text, capacity, size, err);
    if (input->staged_at == input->staged_size) TRY(stage_utf16(input, err));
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
        if (got > 0) {
            *size += unify_line_ends(input, text + *size, got);
        } else {
            bool found = false;
            if (input->archive && !input->by_member) TRY(open_member(input, &found, err));
            if (!found) break;
            if (input->in_line) text[(*size)++] = '\n';
        }
        input->in_line = *size > 0 && text[*size - 1] != '\n';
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
