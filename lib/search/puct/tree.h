/* tree.h: PUCT's tree, in a fixed amount of memory. Nodes are cut from one half of it; moving the
 * root copies what is still wanted to the other half. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "chess/types.h"

typedef uint32_t NodeRef; /* 0 is no node. */

typedef struct {
    Move move;
    uint16_t prior; /* Of PRIOR_ONE. */
    NodeRef child;
} Edge;

enum { PRIOR_ONE = UINT16_MAX };

typedef enum { PROOF_NONE, PROOF_WIN, PROOF_DRAW, PROOF_LOSS } Proof;

/* Values and proofs are for the side to move in the node. */
typedef struct {
    double value_sum, draw_sum;
    uint32_t visits;    /* 0 until the node has been evaluated. */
    uint32_t in_flight; /* Playouts that passed through and have yet to come back. */
    uint16_t edge_count;
    uint16_t mate_plies; /* For a proven win or loss. */
    uint8_t proof;
    Edge edges[];
} TreeNode;

typedef struct {
    uint64_t *words, *spare_words;
    size_t used, capacity; /* In words. */
    NodeRef root;
} Tree;

MUST_CHECK bool tree_allocate(Tree *tree, size_t bytes);
void tree_release(Tree *tree);
void tree_clear(Tree *tree);

static inline TreeNode *tree_node(const Tree *tree, NodeRef id) {
    return (TreeNode *)(tree->words + id);
}

/* Whether there is room for the nodes that one playout can add. */
bool tree_has_room(const Tree *tree);
/* An unvisited node whose edges have equal priors. */
NodeRef tree_add(Tree *tree, const Move *moves, int count);
/* The child that a move leads to, or 0. */
NodeRef tree_child(const Tree *tree, NodeRef parent, Move move);
/* Drops everything but the subtree of `root`. Earlier ids and pointers become invalid. */
void tree_reroot(Tree *tree, NodeRef root);

/* Marks the node as won or lost if its children's proofs show that. */
void tree_prove(const Tree *tree, TreeNode *node);
/* The mean value, or the proven one. Needs visits or a proof. */
static inline float node_value(const TreeNode *node) {
    if (node->proof != PROOF_NONE) return (float)(PROOF_DRAW - node->proof);
    return (float)(node->value_sum / node->visits);
}
static inline float node_draw(const TreeNode *node) {
    if (node->proof != PROOF_NONE) return node->proof == PROOF_DRAW;
    return (float)(node->draw_sum / node->visits);
}
