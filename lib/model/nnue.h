/* nnue.h: a net as an NNUE (docs/nnue.md): an embedding of the sparse input, and then linear
 * layers, each after a CReLU or an SCReLU, down to a value head. */
#pragma once
#include "model/net.h"
#include "nnue/bullet.h"
#include "nnue/quantised.h"

/* The net's integers, which last as long as it does; NULL if it must run in floats. */
const QuantisedNnue *net_nnue(const Net *net);
/* For a net of the sparse input that must run in floats, a warning that says why; else NULL. */
const char *net_nnue_warning(const Net *net);

/* Rounds an NNUE's weights to what its integers stand for, after which net_write stores those with
 * a power of two for a factor as integers. Other nets stay as they are. Call it before the net is
 * shared. Returns whether it rounded. */
bool nnue_quantise(Net *net);

/* ---- For the rest of lib/model ---- */

typedef struct {
    BulletLayout bullet; /* bullet's usual factors where the config gives none. */
    bool fixes_factors;  /* Otherwise the engine takes the finest that fit. */
} QuantiseSection;

MUST_CHECK Status nnue_read_section(const Config *config, QuantiseSection *out, Error *err);
/* Finds an NNUE's tensors in the flat weights of a model's folded graph, or says why it is none. */
MUST_CHECK Status nnue_find_weights(const Model *model, const Graph *folded, float *flat,
                                    NnueWeights *out, Error *err);
/* Gives a new net its integers, or its warning. */
MUST_CHECK Status nnue_attach(Net *net, Error *err);
