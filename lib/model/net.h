/* net.h: a trained net in host memory, and the files that hold one. A Net never changes after it
 * is made, so any number of threads may build their own Predictor from it. */
#pragma once
#include "base/error.h"
#include "model/config.h"
#include "model/model.h"
#include "model/weights.h"

enum { NET_FORMAT_VERSION = 1 };

typedef struct Net Net;

/* From a checkpoint's or a training model's tensors, which must be complete and finite. Copies what
 * it needs, folding each batch norm into the conv or linear node before it. */
MUST_CHECK Status net_create(const Config *config, const Weights *weights, Net **out, Error *err);
/* From an exported .safetensors file, or from such a file's bytes (which are not kept). */
MUST_CHECK Status net_read(const char *path, Net **out, Error *err);
MUST_CHECK Status net_parse(const void *bytes, size_t size, const char *origin, Net **out,
                            Error *err);
void net_free(Net *net); /* Accepts NULL. */

const Config *net_config(const Net *net);
const Model *net_model(const Net *net);
/* The model's graph after graph_fold, and the flat weights that go with it. */
const Graph *net_graph(const Net *net);
const float *net_weights(const Net *net);

/* Writes safetensors, under a temporary name and then over path. "-" is standard output. Whether an
 * existing file may be replaced is the caller's to check. */
MUST_CHECK Status net_write(const Net *net, const char *path, Error *err);

/* Tensors to start training from, for weights_overlay: those of an exported net with its batch
 * norms unfolded again, or those of any other safetensors file (F32, F16, BF16 or F64) as they are.
 */
MUST_CHECK Status net_read_training_weights(const char *path, Weights *out, Error *err);
