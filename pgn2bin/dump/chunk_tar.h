/* chunk_tar.h: a tar of gzipped files, as lc0's training data is published. */
#pragma once
#include <stdio.h>

#include "base/buffer.h"

typedef struct ChunkTar ChunkTar;

/* Write errors are left on the stream. */
MUST_CHECK Status chunk_tar_open(FILE *stream, ChunkTar **out, Error *err);
/* Adds the bytes as training.N.gz, counting from 1. */
MUST_CHECK Status chunk_tar_add(ChunkTar *tar, const Buffer *chunk, Error *err);
void chunk_tar_close(ChunkTar *tar); /* Ends the archive. Accepts NULL. */
