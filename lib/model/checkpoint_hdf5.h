/* checkpoint_hdf5.h: a Checkpoint to and from an HDF5 image in memory. Private to checkpoint.c.
 * HDF5 never touches the disk: it does not recover from a failed write, and trusts what it reads.
 */
#pragma once
#include "model/checkpoint.h"

/* Receives the finished image, which is valid only during the call. */
typedef Status (*ImageSink)(const void *image, size_t size, const char *path, Error *err);

MUST_CHECK Status checkpoint_hdf5_encode(const Checkpoint *checkpoint, ImageSink sink,
                                         const char *path, Error *err);
/* path is for messages. On failure *out may be partly filled. */
MUST_CHECK Status checkpoint_hdf5_decode(void *image, size_t size, const char *path,
                                         Checkpoint *out, Error *err);
