/* Playouts: down the tree by the PUCT rule, one forward pass for the new leaves, and back up. */
#include <math.h>

#include "search/puct/puct.h"

/* An unvisited move is taken to be this much worse than its parent, once the rest are tried. */
static const float FIRST_PLAY_REDUCTION = 0.33f;
/* A playout in flight counts as a visit this much worse than the mean, to spread a batch out. */
static const float VIRTUAL_LOSS = 0.3f;
static const float EXPLORATION_BASE_VISITS = 20000;

static float prior_of(const Puct *puct, const TreeNode *node, int i) {
    const bool is_root = node == tree_node(&puct->tree, puct->tree.root);
    return is_root ? puct->root_priors[i] : (float)node->edges[i].prior / PRIOR_ONE;
}

static float first_play_value(const TreeNode *node) {
    float tried = 0;
    for (int i = 0; i < node->edge_count; i++)
        if (node->edges[i].child) tried += (float)node->edges[i].prior / PRIOR_ONE;
    return node_value(node) - FIRST_PLAY_REDUCTION * sqrtf(tried);
}

static Edge *select_edge(const Puct *puct, TreeNode *node, float exploration) {
    const float parent_visits = (float)(node->visits + node->in_flight);
    const float urge = (exploration + log1pf(parent_visits / EXPLORATION_BASE_VISITS)) *
                       sqrtf(fmaxf(parent_visits - 1, 1));
    const float untried_value = first_play_value(node);
    int best = 0;
    float best_score = -INFINITY;
    for (int i = 0; i < node->edge_count; i++) {
        float value = untried_value, visits = 0;
        if (node->edges[i].child) {
            const TreeNode *child = tree_node(&puct->tree, node->edges[i].child);
            if (child->proof == PROOF_WIN) continue;
            visits = (float)(child->visits + child->in_flight);
            if (child->visits) value = -node_value(child);
            if (child->in_flight) value -= VIRTUAL_LOSS * (float)child->in_flight / visits;
        }
        const float score = value + urge * prior_of(puct, node, i) / (1 + visits);
        if (score <= best_score) continue;
        best_score = score;
        best = i;
    }
    return &node->edges[best];
}

static NodeRef add_ending(Tree *tree, Proof proof) {
    const NodeRef id = tree_add(tree, NULL, 0);
    tree_node(tree, id)->proof = (uint8_t)proof;
    return id;
}

/* A mate in one is proven on the spot, since a net may give it next to no prior. */
static NodeRef add_position(Tree *tree, const Board *board, const Move *moves, int count) {
    const NodeRef id = tree_add(tree, moves, count);
    const int mate = find_mate_in_one(board, moves, count);
    if (mate >= 0) {
        TreeNode *node = tree_node(tree, id);
        node->edges[mate].child = add_ending(tree, PROOF_LOSS);
        tree_prove(tree, node);
    }
    return id;
}

static NodeRef add_leaf(Tree *tree, const PositionStack *positions) {
    const Board *board = positions_board(positions);
    MoveList list;
    movegen_legal(board, &list);
    if (list.count == 0 && board_in_check(board)) return add_ending(tree, PROOF_LOSS);
    if (list.count == 0 || positions_is_draw(positions) || positions->ply == POSITION_STACK_MAX_PLY)
        return add_ending(tree, PROOF_DRAW);
    return add_position(tree, board, list.moves, list.count);
}

static void set_priors(TreeNode *node, const Prediction *prediction) {
    for (int i = 0; i < node->edge_count; i++)
        node->edges[i].prior = (uint16_t)fmaxf(prediction->probabilities[i] * PRIOR_ONE, 1);
}

Status puct_plant(Puct *puct, SearchJob *job, Error *err) {
    Prediction *p = &puct->predictions[0];
    TRY(job_evaluate_root(job, p, err));
    puct->tree.root = add_position(&puct->tree, game_board(job->game), p->moves, p->move_count);
    TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    set_priors(root, p);
    root->visits = 1;
    root->value_sum = p->value;
    root->draw_sum = p->wdl[1];
    return OK;
}

/* Stops at a node that is proven or has no value yet, and says whether it made that node. */
static bool descend(Puct *puct, SearchJob *job, Playout *playout) {
    Tree *tree = &puct->tree;
    bool is_new = false;
    job->positions.ply = playout->length = 0;
    for (NodeRef id = tree->root;;) {
        TreeNode *node = tree_node(tree, id);
        playout->nodes[playout->length++] = id;
        node->in_flight++;
        if (node->proof != PROOF_NONE || node->visits == 0) break;
        Edge *edge = select_edge(puct, node, job->options->exploration);
        positions_push(&job->positions, edge->move);
        is_new = !edge->child;
        if (is_new) edge->child = add_leaf(tree, &job->positions);
        id = edge->child;
    }
    playout->leaf_hash = positions_hash(&job->positions);
    /* As in lc0, a net with history shares its answers between transpositions, but not between
     * fifty-move counts, or it would never see the draw come nearer. */
    if (job->evaluator->info.uses_context)
        playout->leaf_hash += positions_board(&job->positions)->halfmove_clock;
    job->stats.selective_depth = MAX(job->stats.selective_depth, job->positions.ply);
    return is_new;
}

static TreeNode *leaf_of(const Puct *puct, const Playout *playout) {
    return tree_node(&puct->tree, playout->nodes[playout->length - 1]);
}

/* `value` is for the side to move in the leaf. */
static void back_up(Puct *puct, SearchJob *job, const Playout *playout, float value, float draw) {
    bool child_is_decided = false;
    for (int i = playout->length - 1; i >= 0; i--) {
        TreeNode *node = tree_node(&puct->tree, playout->nodes[i]);
        if (child_is_decided) tree_prove(&puct->tree, node);
        child_is_decided = node->proof == PROOF_WIN || node->proof == PROOF_LOSS;
        node->in_flight--;
        node->visits++;
        node->value_sum += value;
        node->draw_sum += draw;
        value = -value;
    }
    job->stats.nodes++;
}

static void abandon(Puct *puct, const Playout *playout) {
    for (int i = 0; i < playout->length; i++)
        tree_node(&puct->tree, playout->nodes[i])->in_flight--;
}

static bool finish_without_net(Puct *puct, SearchJob *job, const Playout *playout, bool is_new) {
    TreeNode *leaf = leaf_of(puct, playout);
    float value, draw;
    if (leaf->proof != PROOF_NONE) {
        value = node_value(leaf);
        draw = node_draw(leaf);
    } else if (!is_new || !cache_load(&puct->cache, playout->leaf_hash, leaf, &value, &draw)) {
        return false;
    }
    back_up(puct, job, playout, value, draw);
    return true;
}

Status puct_play_batch(Puct *puct, SearchJob *job, int count, Error *err) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    /* A collision reached a leaf that already waits. It stays in flight, to steer later ones. */
    Playout *collisions = puct->playouts + puct->batch_size;
    int started = 0, waiting = 0, collided = 0;
    while (started < count && collided < count && !root->proof && tree_has_room(&puct->tree)) {
        Playout *playout = &puct->playouts[waiting];
        const bool is_new = descend(puct, job, playout);
        if (finish_without_net(puct, job, playout, is_new)) {
            started++;
        } else if (is_new) {
            positions_sample(&job->positions, &puct->samples[waiting++]);
            started++;
        } else {
            collisions[collided++] = *playout;
        }
    }
    for (int i = 0; i < collided; i++) abandon(puct, &collisions[i]);

    TRY(job_evaluate(job, puct->samples, (size_t)waiting, puct->predictions, err));
    for (int i = 0; i < waiting; i++) {
        const Playout *playout = &puct->playouts[i];
        const Prediction *p = &puct->predictions[i];
        set_priors(leaf_of(puct, playout), p);
        cache_store(&puct->cache, playout->leaf_hash, leaf_of(puct, playout), p->value, p->wdl[1]);
        back_up(puct, job, playout, p->value, p->wdl[1]);
    }
    return OK;
}
