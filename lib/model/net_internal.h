/* net_internal.h: what a net and its files share. */
#pragma once
#include "model/net.h"
#include "nnue/quantised.h"

typedef struct {
    ParamId id;
    int fraction_bits;
} FixedTensor;

struct Net {
    Model *model;
    Graph *folded;
    float *weights; /* Of `folded`. */
    /* The tensors of the batch norms that were folded away, under their own names. Playing needs
     * none of them, but with them a net can be unfolded and trained further. */
    Weights norms;
    FixedTensor fixed[NNUE_MAX_LAYERS + 2]; /* What nnue_quantise has left to store as integers. */
    int fixed_count;
    QuantisedNnue *nnue;
    Error nnue_warning;
};

/* From an exported file's tensors, whose norms are named NET_NORM_PREFIX + their own name. */
#define NET_NORM_PREFIX "folded:"
MUST_CHECK Status net_from_folded(const Config *config, const Weights *weights, Net **out,
                                  Error *err);
/* Appends the tensors of the model's own graph, which net_create would fold into this net. */
MUST_CHECK Status net_unfold(const Net *net, Weights *out, Error *err);
