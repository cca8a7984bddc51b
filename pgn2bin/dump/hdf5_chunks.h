/* hdf5_chunks.h: compresses an array's chunks as HDF5's shuffle and gzip filters would, but on any
 * thread and faster, and leaves out those that hold only padding. */
#pragma once
#include <stdint.h>

#include "pgn2bin/dump/deflate.h"

enum { HDF5_CHUNK_ROWS = 1024 };

typedef enum { HDF5_U8, HDF5_I16, HDF5_U16, HDF5_F32 } Hdf5Type;

/* An array is [rows, columns, ...], and is cut along both. */
typedef struct {
    int array;
    size_t item_bytes, items_a_column, columns;
    size_t chunk_rows, chunk_columns;
    uint8_t padding; /* Every byte of the value that a missing chunk is read as. */
} ChunkLayout;

typedef struct {
    int array;
    uint32_t column, size;
} ChunkHead;

/* Start from {0}. */
typedef struct {
    Buffer chunks; /* Each is a ChunkHead, and then its bytes. */
    Buffer shuffled;
    Deflater *deflater;
} ChunkCompressor;

/* Appends the chunks of `count` rows, at most a chunk's. */
MUST_CHECK Status chunks_compress(ChunkCompressor *compressor, const ChunkLayout *layout,
                                  const void *rows, size_t count, Error *err);
void chunk_compressor_free(ChunkCompressor *compressor);
