/* libarchive.h: libarchive and the codecs that it brings in, loaded when a file first needs them.
 * Linked in, they would add a dozen libraries (libxml2 and ICU among them) to the engine, which
 * wants them only for a compressed book. */
#pragma once
#include <archive.h>
#include <archive_entry.h>
#include <bzlib.h>
#include <lzma.h>

#include "base/error.h"

#define LIBARCHIVE_FUNCTIONS(X)         \
    X(archive_read_new)                 \
    X(archive_read_free)                \
    X(archive_read_support_format_7zip) \
    X(archive_read_support_format_tar)  \
    X(archive_read_support_format_zip)  \
    X(archive_read_set_seek_callback)   \
    X(archive_read_open)                \
    X(archive_read_next_header)         \
    X(archive_read_data_block)          \
    X(archive_error_string)             \
    X(archive_entry_pathname)           \
    X(archive_entry_filetype)           \
    X(archive_entry_is_encrypted)       \
    X(BZ2_bzDecompressInit)             \
    X(BZ2_bzDecompress)                 \
    X(BZ2_bzDecompressEnd)              \
    X(lzma_stream_decoder)              \
    X(lzma_code)                        \
    X(lzma_end)

typedef struct {
#define DECLARE(name) __typeof__(name) *(name);
    LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
} Libarchive;

/* The library stays loaded, so this is cheap after the first time. */
MUST_CHECK Status libarchive_load(Libarchive *lib, Error *err);
