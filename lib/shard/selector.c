#include "shard/selector.h"

size_t selector_stride(const Selector *selector, const Dataset *dataset, Split split) {
    if (!selector->drops_context) return sizeof(Sample);
    return dataset_counts(dataset, split).visits > 0 ? offsetof(Sample, context)
                                                     : offsetof(Sample, visits);
}

uint32_t selector_candidates(const Selector *selector, const BlockPlace *place) {
    const unsigned labels = selector->labels;
    const uint32_t labelled = (labels & LABEL_MOVE ? place->moves : 0u) +
                              (labels & LABEL_EVAL ? place->evals : 0u) +
                              (labels & LABEL_RESULT ? place->results : 0u) +
                              (labels & LABEL_BEST ? place->best_moves : 0u) +
                              (labels & LABEL_VISITS ? place->visits : 0u);
    return labels ? MIN(labelled, place->positions) : place->positions;
}

uint64_t selector_all_candidates(const Selector *selector, const Dataset *dataset, Split split) {
    uint64_t candidates = 0;
    for (size_t i = 0; i < dataset_block_count(dataset); i++) {
        const BlockPlace *place = dataset_block(dataset, i);
        if (block_is_in(place, split)) candidates += selector_candidates(selector, place);
    }
    return candidates;
}

Status selector_cut(const Selector *selector, Block *block, uint64_t from, uint64_t to, size_t *end,
                    Error *err) {
    const uint64_t candidates = MAX(selector_candidates(selector, block->place), 1);
    const size_t start = block->size * MIN(from, candidates) / candidates;
    *end = block->size * MIN(to, candidates) / candidates;
    for (StoredGame game; block->at < start;) TRY(block_next_game(block, &game, err));
    return OK;
}

static unsigned labels_of(const StoredGame *game) {
    return (game->plies > 0 ? LABEL_MOVE : 0) | (game->evals ? LABEL_EVAL : 0) |
           (game->info.outcome != OUTCOME_UNKNOWN ? LABEL_RESULT : 0) |
           (game->best ? LABEL_BEST : 0) | (game->visits ? LABEL_VISITS : 0);
}

static size_t close_up(const Selector *selector, char *samples, size_t stride, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        /* Copied whether or not it stays, as a branch on that would be mispredicted. */
        const bool stays =
            selector->keep((const Sample *)(samples + i * stride), selector->context);
        if (kept < i) sample_copy(samples + kept * stride, samples + i * stride, stride);
        kept += stays;
    }
    return kept;
}

Status selector_next_game(const Selector *selector, Block *block, void *samples, size_t stride,
                          SelectedGame *game, Error *err) {
    game->kept = 0;
    game->is_partial = true;
    TRY(block_next_game(block, &game->stored, err));
    game->is_left_out = selector->without && selector->without->count > 0 &&
                        game_set_has(selector->without, stored_game_hash(&game->stored));
    if (game->is_left_out || (selector->labels && !(selector->labels & labels_of(&game->stored))))
        return OK;
    const bool filters = position_filter_is_on(&selector->filter);
    if (filters && position_filter_apply(&selector->filter, &game->stored, block->hidden) == 0)
        return OK;
    size_t count;
    if (!stored_game_to_samples(&game->stored, samples, stride, &count))
        return block_damaged(block, "a game cannot be replayed", err);
    game->kept = selector->keep ? close_up(selector, samples, stride, count) : count;
    game->is_partial = filters || game->kept < count;
    return OK;
}
