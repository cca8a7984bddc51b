/* encoder.h: [encoder], which turns a position into the net's inputs. Each key that names an
 * InputKind makes one tensor out of the groups that it lists. A new group is a row in its kind's
 * table; a new kind is a file in this folder and a row in encoder.c. */
#pragma once
#include "model/nodes.h"
#include "model/view.h"

enum { ENCODER_MAX_GROUPS = 24, ENCODER_MAX_INPUTS = 8 };

/* What a group reads of a Sample, beside its board and last two moves. */
enum { NEEDS_RATINGS = 1, NEEDS_HISTORY = 2, NEEDS_CLOCKS = 4 };

typedef struct {
    const char *name;
    int size; /* In elements of its kind's type. With NEEDS_HISTORY, for each board. */
    /* `out` has been cleared. */
    void (*write)(const View *view, void *out);
    unsigned needs;
    float (*level)(const View *view); /* Optional, for planes: what stands in place of 1. */
} InputGroup;

typedef struct {
    const char *key; /* Also the tensor's name. */
    ElementType type;
    int height, width; /* The input is height x width x (all the groups' sizes / positions). */
    OpKind convert;    /* The op that makes it an activation; OP_INPUT for indices. */
    int vocabulary;    /* Of indices. */
    const InputGroup *groups;
    size_t group_count;
} InputKind;

extern const InputKind input_planes, input_signed_planes, input_features, input_tokens,
    input_sparse, input_output_buckets;

/* The keys of [encoder] that shape those two. */
void sparse_read_features(FeatureSet *set, ConfigReader *r);

typedef struct {
    const InputKind *kind;
    int groups[ENCODER_MAX_GROUPS], group_count;
    int size;
    NodeId node, levels; /* The second only if a group has a level. */
} EncoderInput;

typedef struct {
    bool from_white;
    float mirror, hide_history, hide_ratings, hide_clocks; /* Probabilities, in training. */
    bool augments;                                         /* Some of those are above 0. */
    bool reads_board;                                      /* Some input needs a View's `board`. */
    CpuLevel cpu;
    int history_boards;
    unsigned needs;
    FeatureSet features;
    EncoderInput inputs[ENCODER_MAX_INPUTS];
    int input_count;
} Encoder;

/* Reads the section, adds its nodes and names its tensors in symbols. */
MUST_CHECK Status encoder_build(Encoder *encoder, Builder *builder, Symbols *symbols, Error *err);
/* Sets all but view->board. */
void encoder_view(const Encoder *encoder, const Sample *sample, EncodeOptions options, View *view);
void encoder_write(const Encoder *encoder, const View *view, Batch *batch, int row);
