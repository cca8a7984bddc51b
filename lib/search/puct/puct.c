/* One move of PUCT: find the root in the last move's tree, then run batches until a limit. */
#include "search/puct/puct.h"

#include <math.h>
#include <stdlib.h>

static const double NOISE_CONCENTRATION = 0.3;
enum { MAX_ROOT_VISITS = 2000000000, PLAYOUTS_A_WORD = 16 };

static Status puct_open(const MethodSetup *setup, void **state, Error *err) {
    Puct *puct = *state = calloc(1, sizeof(Puct));
    if (!puct) return error_no_memory(err);
    const size_t batch = (size_t)setup->batch_size;
    puct->batch_size = setup->batch_size;
    puct->playouts = calloc(2 * batch, sizeof *puct->playouts);
    puct->samples = calloc(batch, sizeof *puct->samples);
    puct->predictions = calloc(batch, sizeof *puct->predictions);
    if (!puct->playouts || !puct->samples || !puct->predictions) return error_no_memory(err);
    const size_t cache_bytes = setup->memory_bytes / 8;
    if (!cache_allocate(&puct->cache, cache_bytes) ||
        !tree_allocate(&puct->tree, setup->memory_bytes - cache_bytes))
        return method_no_memory(setup, err);
    return OK;
}

static void puct_close(void *state) {
    Puct *puct = state;
    tree_release(&puct->tree);
    cache_release(&puct->cache);
    free(puct->playouts);
    free(puct->samples);
    free(puct->predictions);
    free(puct);
}

static void puct_forget(void *state) {
    Puct *puct = state;
    tree_clear(&puct->tree);
    cache_clear(&puct->cache);
}

/* The draws in a tree depend on the whole game before it. */
static Hash history_digest(const Game *game, size_t ply) {
    Hash digest = game->boards[0].halfmove_clock;
    for (size_t i = 0; i <= ply; i++) digest = rng_mix(digest ^ game->hashes[i]);
    return digest;
}

static bool has_just_these_moves(const TreeNode *node, const MoveList *list) {
    if (node->edge_count != list->count) return false;
    for (int i = 0; i < list->count; i++)
        if (node->edges[i].move != list->moves[i]) return false;
    return true;
}

/* The node of the last tree that can serve as this search's root, or 0. */
static NodeRef find_root(const Puct *puct, const SearchJob *job) {
    const Game *game = job->game;
    if (game->plies < puct->root_ply || history_digest(game, puct->root_ply) != puct->root_history)
        return 0;
    NodeRef id = puct->tree.root;
    for (size_t ply = puct->root_ply; id && ply < game->plies; ply++)
        id = tree_child(&puct->tree, id, game->moves[ply]);
    const bool fits = id && has_just_these_moves(tree_node(&puct->tree, id), &job->root_moves);
    return fits && tree_node(&puct->tree, id)->visits > 0 ? id : 0;
}

static Status place_root(Puct *puct, SearchJob *job, Error *err) {
    const NodeRef kept = find_root(puct, job);
    puct->root_ply = job->game->plies;
    puct->root_history = history_digest(job->game, puct->root_ply);
    if (!kept) {
        tree_clear(&puct->tree);
        return puct_plant(puct, job, err);
    }
    job->stats.reused_nodes = tree_node(&puct->tree, kept)->visits;
    tree_reroot(&puct->tree, kept);
    return OK;
}

/* Johnk's method, which suits a shape below 1. */
static double draw_gamma(double shape, Rng *rng) {
    for (;;) {
        const double x = pow(1 - rng_uniform(rng), 1 / shape);
        const double y = pow(1 - rng_uniform(rng), 1 / (1 - shape));
        if (x + y <= 1) return -log(1 - rng_uniform(rng)) * x / (x + y);
    }
}

/* Dirichlet noise makes self-play try moves that the policy has given up on. */
static void mix_root_priors(Puct *puct, const SearchJob *job) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    const double share = job->options->root_noise;
    double noise[MAX_MOVES] = {0}, noise_sum = 1e-30;
    for (int i = 0; share > 0 && i < root->edge_count; i++) {
        noise[i] = draw_gamma(NOISE_CONCENTRATION, job->rng);
        noise_sum += noise[i];
    }
    for (int i = 0; i < root->edge_count; i++)
        puct->root_priors[i] =
            (float)((1 - share) * root->edges[i].prior / PRIOR_ONE + share * noise[i] / noise_sum);
}

/* Playouts that end in a draw add nothing to the tree. When nearly all do, no line gets longer and
 * Hash never fills, so a search for a depth or a mate would not end. */
static bool has_stopped_growing(const Puct *puct, const SearchJob *job) {
    return job->stats.nodes > PLAYOUTS_A_WORD * (uint64_t)puct->tree.used;
}

static bool has_seen_enough(const Puct *puct, const SearchJob *job) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    if (root->proof != PROOF_NONE || root->visits > MAX_ROOT_VISITS) return true;
    if ((job->limits->depth || job->limits->mate) && has_stopped_growing(puct, job)) return true;
    if (!job->limits->depth && !job->limits->has_clock) return false;
    const Edge *ranked[MAX_MOVES];
    puct_rank_root(puct, ranked);
    /* A move with nearly all the visits needs less time, and a close race more. */
    const double lead = (double)puct_edge_visits(puct, ranked[0]) / root->visits;
    if (job_past_target(job, 1.5 - lead)) return true;
    SearchLine line;
    puct_line(puct, job, ranked[0], &line);
    return job->limits->depth && line.length >= job->limits->depth;
}

static Status grow_tree(Puct *puct, SearchJob *job, Error *err) {
    const TreeNode *root = tree_node(&puct->tree, puct->tree.root);
    while (tree_has_room(&puct->tree) && !has_seen_enough(puct, job)) {
        /* A batch learns nothing until it ends, so it stays small beside the tree. */
        const int count =
            job_batch_room(job, (int)MIN(1 + root->visits / 4, (uint32_t)puct->batch_size));
        if (count == 0) break;
        TRY(puct_play_batch(puct, job, count, err));
        if (job_report_due(job)) puct_report(puct, job, false);
    }
    return OK;
}

static Status puct_run(void *state, SearchJob *job, Error *err) {
    Puct *puct = state;
    TRY(place_root(puct, job, err));
    mix_root_priors(puct, job);
    TRY(grow_tree(puct, job, err));
    puct_report(puct, job, true);
    return OK;
}

const SearchMethod method_puct = {
    .cpu_batch = 16,
    .gpu_batch = 256,
    .open = puct_open,
    .close = puct_close,
    .forget = puct_forget,
    .run = puct_run,
};
