#include "search/puct/tree.h"

#include <stdlib.h>
#include <string.h>

#include "chess/movegen.h"

static size_t node_words(int edge_count) {
    return (sizeof(TreeNode) + (size_t)edge_count * sizeof(Edge)) / sizeof(uint64_t);
}

bool tree_allocate(Tree *tree, size_t bytes) {
    tree->capacity = MIN(bytes / 2 / sizeof(uint64_t), (size_t)UINT32_MAX);
    tree->words = malloc(tree->capacity * sizeof(uint64_t));
    tree->spare_words = malloc(tree->capacity * sizeof(uint64_t));
    tree_clear(tree);
    return tree->words && tree->spare_words;
}

void tree_release(Tree *tree) {
    free(tree->words);
    free(tree->spare_words);
}

void tree_clear(Tree *tree) {
    tree->used = 1;
    tree->root = 0;
}

bool tree_has_room(const Tree *tree) {
    return tree->used + node_words(MAX_MOVES) + node_words(0) <= tree->capacity;
}

static NodeRef take_words(Tree *tree, int edge_count) {
    const NodeRef id = (NodeRef)tree->used;
    tree->used += node_words(edge_count);
    return id;
}

NodeRef tree_add(Tree *tree, const Move *moves, int count) {
    const NodeRef id = take_words(tree, count);
    TreeNode *node = tree_node(tree, id);
    memset(node, 0, sizeof *node);
    node->edge_count = (uint16_t)count;
    for (int i = 0; i < count; i++) node->edges[i] = (Edge){moves[i], PRIOR_ONE / count, 0};
    return id;
}

NodeRef tree_child(const Tree *tree, NodeRef parent, Move move) {
    const TreeNode *node = tree_node(tree, parent);
    for (int i = 0; i < node->edge_count; i++)
        if (node->edges[i].move == move) return node->edges[i].child;
    return 0;
}

static NodeRef copy_node(Tree *tree, const Tree *old, NodeRef id) {
    const TreeNode *node = tree_node(old, id);
    const NodeRef copy = take_words(tree, node->edge_count);
    memcpy(tree_node(tree, copy), node, node_words(node->edge_count) * sizeof(uint64_t));
    return copy;
}

/* Breadth first: the nodes copied so far are the queue. */
void tree_reroot(Tree *tree, NodeRef root) {
    const Tree old = *tree;
    *tree = (Tree){old.spare_words, old.words, 1, old.capacity, 0};
    tree->root = copy_node(tree, &old, root);
    for (size_t at = tree->root; at < tree->used;) {
        TreeNode *node = tree_node(tree, (NodeRef)at);
        for (Edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
            if (edge->child) edge->child = copy_node(tree, &old, edge->child);
        at += node_words(node->edge_count);
    }
}

void tree_prove(const Tree *tree, TreeNode *node) {
    int fastest_win = UINT16_MAX, slowest_loss = 0, losing_moves = 0;
    for (int i = 0; i < node->edge_count; i++) {
        if (!node->edges[i].child) continue;
        const TreeNode *child = tree_node(tree, node->edges[i].child);
        if (child->proof == PROOF_LOSS) fastest_win = MIN(fastest_win, child->mate_plies + 1);
        if (child->proof != PROOF_WIN) continue;
        slowest_loss = MAX(slowest_loss, child->mate_plies + 1);
        losing_moves++;
    }
    if (fastest_win < UINT16_MAX) {
        node->proof = PROOF_WIN;
        node->mate_plies = (uint16_t)fastest_win;
    } else if (losing_moves == node->edge_count) {
        node->proof = PROOF_LOSS;
        node->mate_plies = (uint16_t)slowest_loss;
    }
}
