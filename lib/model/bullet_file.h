/* bullet_file.h: NNUEs to and from bullet's quantised.bin, at the factors of their [quantise]. */
#pragma once
#include "base/buffer.h"
#include "model/net.h"

/* The config says what the file holds, since the file cannot. */
MUST_CHECK Status bullet_file_read(const char *path, const Config *config, Net **out, Error *err);
MUST_CHECK Status bullet_file_write(const Net *net, const char *path, Error *err);
/* Appends what an engine must know to read that file. */
MUST_CHECK Status bullet_file_describe(const Net *net, Buffer *out, Error *err);
