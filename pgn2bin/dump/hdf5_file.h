/* hdf5_file.h: an HDF5 file of chunked, compressed arrays that all have one row a position. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "pgn2bin/dump/hdf5_chunks.h"

enum { HDF5_MAX_ARRAYS = 96 };

typedef struct Hdf5File Hdf5File;

/* The file gets its name, replacing any other, only in hdf5_commit(). Close it even on failure. */
MUST_CHECK Status hdf5_create(const char *path, uint64_t rows, Hdf5File **out, Error *err);
MUST_CHECK Status hdf5_commit(Hdf5File *file, Error *err);
void hdf5_close(Hdf5File *file); /* Accepts NULL. */

MUST_CHECK Status hdf5_set_attribute(Hdf5File *file, const char *name, const char *text,
                                     Error *err);
/* `shape` is that of one row; sizes of 1 are left out. Arrays are numbered from 0 as they are
 * added. Gives how this one is cut into chunks. */
MUST_CHECK Status hdf5_add_array(Hdf5File *file, const char *name, Hdf5Type type,
                                 const int shape[3], ChunkLayout *layout, Error *err);
/* Writes what chunks_compress() has gathered, for the rows from `first` on. */
MUST_CHECK Status hdf5_write_chunks(Hdf5File *file, uint64_t first, const Buffer *chunks,
                                    Error *err);
