/* hdf5.h: a split as the arrays that a model trains on, for other frameworks. */
#pragma once
#include "shard/dataset.h"

/* `config_path` may be NULL, for the default net's inputs and targets. */
MUST_CHECK Status dump_hdf5(const Dataset *dataset, Split split, const char *config_path,
                            int threads, const char *path, Error *err);
