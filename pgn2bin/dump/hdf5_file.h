/* hdf5_file.h: an HDF5 file of chunked, compressed arrays that all have one row a position. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { HDF5_MAX_ARRAYS = 96, HDF5_CHUNK_ROWS = 1024 };

typedef enum { HDF5_U8, HDF5_I16, HDF5_U16, HDF5_F32 } Hdf5Type;

typedef struct Hdf5File Hdf5File;

/* The file gets its name, replacing any other, only in hdf5_commit(). Close it even on failure. */
MUST_CHECK Status hdf5_create(const char *path, uint64_t rows, Hdf5File **out, Error *err);
MUST_CHECK Status hdf5_commit(Hdf5File *file, Error *err);
void hdf5_close(Hdf5File *file); /* Accepts NULL. */

MUST_CHECK Status hdf5_set_attribute(Hdf5File *file, const char *name, const char *text,
                                     Error *err);
/* `shape` is that of one row; sizes of 1 are left out. Arrays are numbered from 0 as they are
 * added. */
MUST_CHECK Status hdf5_add_array(Hdf5File *file, const char *name, Hdf5Type type,
                                 const int shape[3], Error *err);
MUST_CHECK Status hdf5_write_rows(Hdf5File *file, int index, uint64_t first, size_t count,
                                  const void *rows, Error *err);
