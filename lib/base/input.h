/* input.h: reads a file or standard input, as text or as bytes, whatever container it is in.
 *
 * zstd, gzip, bzip2, xz, zip, tar and 7z are told by content and read as a stream. In text, a byte
 * order mark is dropped, UTF-16 becomes UTF-8, and CR and CRLF become LF. Other bytes pass
 * unchanged. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { INPUT_PEEK_BYTES = 1 << 16, INPUT_MAX_LINE_BYTES = 1 << 20 };

typedef struct Input Input;

/* The path "-" is standard input. */
MUST_CHECK Status input_open(const char *path, Input **out, Error *err);
void input_close(Input *input); /* Accepts NULL. */
/* Lets up to `threads` threads decompress, where the container allows it. Call it before reading.
 */
void input_set_threads(Input *input, int threads);

/* An archive's members follow one another as one text, unless this is called before each, the
 * first included. Each is then an input with its own name, encoding and line numbers. Members whose
 * names show that they hold no games are passed over (input_archive.c has the list), and those of a
 * tar or 7z may themselves be compressed. Any other input has one member. */
MUST_CHECK Status input_next_member(Input *input, bool *found, Error *err);

/* As input_peek() and input_read(), but untouched, and never past the end of a member. A member may
 * be peeked at in this way and then read as text, but not the other way round. */
MUST_CHECK Status input_peek_bytes(Input *input, const uint8_t **bytes, size_t *size, Error *err);
MUST_CHECK Status input_read_bytes(Input *input, void *bytes, size_t capacity, size_t *size,
                                   Error *err);

/* Fills `capacity` bytes, or fewer at the end. A container that stops early ends the text without
 * an error: see input_cut_short(). A damaged one is ERR_IO. Every message starts with the name. */
MUST_CHECK Status input_read(Input *input, char *text, size_t capacity, size_t *size, Error *err);
/* Shows the next INPUT_PEEK_BYTES, or what is left, without consuming them. */
MUST_CHECK Status input_peek(Input *input, const char **text, size_t *size, Error *err);
/* The next line without its end, NUL-terminated, writable and valid until the next call; NULL at
 * the end. NULs and Ctrl-Z become spaces. A line over INPUT_MAX_LINE_BYTES is ERR_LIMIT, and the
 * line in which a container stops early is ERR_FORMAT; the next call goes on after either. */
MUST_CHECK Status input_read_line(Input *input, char **line, Error *err);

const char *input_name(const Input *input);     /* "PATH", "PATH(MEMBER)" or "standard input". */
uint64_t input_line_number(const Input *input); /* Of the line that input_read_line() gave last. */
/* After the end: whether the container stopped early, as a partial download does. */
bool input_cut_short(const Input *input);
/* Whether input_read_line() has reported the line in which that happened. */
bool input_lost_line(const Input *input);
/* For progress: how much of the file is consumed. */
uint64_t input_bytes_done(const Input *input);
