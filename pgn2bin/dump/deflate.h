/* deflate.h: compresses with ISA-L, which on planes and padding is several times as fast as zlib.
 */
#pragma once
#include "base/buffer.h"

typedef enum { WRAP_ZLIB, WRAP_GZIP } DeflateWrap;

typedef struct Deflater Deflater;

/* *deflater starts as NULL and is kept between calls; release it with free(). `size` is under 2
 * GiB. */
MUST_CHECK Status deflate_append(Deflater **deflater, DeflateWrap wrap, const void *bytes,
                                 size_t size, Buffer *out, Error *err);
