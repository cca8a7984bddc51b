/* head.h: a [head] section, which reads something from one node and owns the loss on it.
 * A new type of head is a HeadType in this folder and a row in head.c. */
#pragma once
#include "model/nodes.h"
#include "model/view.h"

enum { HEAD_MAX_PARTS = 5 };

/* At most one head has each of the roles that play. Any number are for training only. */
typedef enum { HEAD_POLICY, HEAD_VALUE, HEAD_TRAINING } HeadRole;
enum { HEAD_PLAYING_ROLES = HEAD_TRAINING };

typedef enum {
    TARGET_PLAYED,
    TARGET_BEST,
    TARGET_VISITS,
    TARGET_REPLY,
    TARGET_SOURCE_COUNT
} TargetSource;

/* The inputs of one loss. */
typedef struct {
    NodeId targets, weight;
    int size;
} LossFeed;

typedef struct HeadType HeadType;

typedef struct {
    const HeadType *type;
    HeadRole role;
    bool uses_context; /* Its targets read a Sample's `context`. */
    const char *name, *place;
    NodeId input;
    Shape shape; /* Of the input. */
    float weight;
    LossFeed parts[HEAD_MAX_PARTS];
    int part_count;

    /* Policy heads. */
    int sources[TARGET_SOURCE_COUNT], source_count; /* In order of preference. */
    NodeId candidates;                              /* With a loss over the legal moves. */
    bool legal_only, two_stage;

    /* Value heads. */
    float eval_share, eval_scale;
    bool from_white, quiet_only;
} Head;

/* What a policy head is trained towards. The shares sum to 1, unless there are none. */
typedef struct {
    int count;
    int index[SAMPLE_MAX_VISITS]; /* Into the legal moves. */
    float share[SAMPLE_MAX_VISITS];
} MoveTarget;

/* What a family of heads learns. */
typedef struct {
    /* Reads the keys that choose the targets, and sets head->role. */
    void (*read)(Head *head, ConfigReader *r);
    bool (*has)(const Head *head, const Sample *sample);
    /* The targets and weights of all the parts have been cleared. */
    void (*write)(const Head *head, const View *view, Batch *batch, int row);
} HeadTargets;

extern const HeadTargets targets_move, targets_wdl;

struct HeadType {
    const char *name;
    const HeadTargets *targets;
    /* Reads the type's own keys, and checks head->shape. */
    void (*read)(Head *head, ConfigReader *r);
    Status (*add_losses)(Head *head, Builder *builder, Error *err);

    /* Policy heads. For a reply, the view's board is the one after the move played. */
    void (*write_moves)(const Head *head, const View *view, const MoveList *legal,
                        const MoveTarget *target, Batch *batch, int row);
    /* A logit for each legal move. */
    void (*score)(const Head *head, const View *view, const MoveList *legal, const float *output,
                  float *scores);
    /* Optional: its own way to choose, in place of the likeliest move. -1 leaves it to that. */
    int (*choose)(const Head *head, const Prediction *prediction, Rng *rng);
    /* For those that use the indexed_ functions: where a move's logit lies in the input. */
    int (*index_of)(const Head *head, const View *view, Move move);

    /* Value heads. Both are for the mover, who is White if white_moves. */
    void (*write_wdl)(const Head *head, const float wdl[3], bool white_moves, float *targets);
    void (*read_wdl)(const Head *head, const float *output, bool white_moves, float wdl[3]);
};

extern const HeadType head_from_to, head_moves, head_lc0_moves, head_squares, head_coordinates;
extern const HeadType head_wdl, head_value, head_plies_left;

/* A head whose role is already in `playing` is for training only. */
MUST_CHECK Status head_build(Head *head, const ConfigSection *section, Builder *builder,
                             const Symbols *symbols, const Head *const playing[HEAD_PLAYING_ROLES],
                             Error *err);
bool head_has_target(const Head *head, const Sample *sample);
void head_write_targets(const Head *head, const View *view, Batch *batch, int row);

/* ---- For the types ---- */

void head_expect_shape(const Head *head, ConfigReader *r, bool fits, const char *wanted);
/* Adds a node named after the head: "policy:scores0". */
MUST_CHECK Status head_add_node(const Head *head, Builder *builder, const char *role, NodeSpec spec,
                                NodeId *out, Error *err);
/* Adds the next part: a loss on x, with inputs for its targets. part is NULL for the only one. */
MUST_CHECK Status head_add_loss(Head *head, Builder *builder, const char *part, OpKind loss,
                                NodeId x, Error *err);
/* The same, as a cross-entropy on some of the input's channels. */
MUST_CHECK Status head_add_slice_loss(Head *head, Builder *builder, const char *part, int start,
                                      int count, Error *err);
/* The same, as a cross-entropy over the legal moves, each a list of `indices` for OP_SCORES. */
MUST_CHECK Status head_add_legal_loss(Head *head, Builder *builder, int indices, int pair_width,
                                      Error *err);
/* Adds share to one class of a part's target, and makes that part count. */
void head_add_share(const Head *head, int part, int choice, float share, Batch *batch, int row);

MUST_CHECK Status indexed_add_losses(Head *head, Builder *builder, Error *err);
void indexed_write_moves(const Head *head, const View *view, const MoveList *legal,
                         const MoveTarget *target, Batch *batch, int row);
void indexed_score(const Head *head, const View *view, const MoveList *legal, const float *output,
                   float *scores);
