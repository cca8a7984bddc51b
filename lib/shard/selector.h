/* selector.h: which of a data set's positions are wanted, and reading just those from a block.
 *
 * A block's candidates are the most positions that it could yield, going by the index alone. Laid
 * end to end they measure a data set, so that it can be cut up evenly without being read. */
#pragma once
#include <string.h>

#include "shard/block.h"
#include "shard/game_set.h"

typedef enum {
    LABEL_MOVE = 1,
    LABEL_EVAL = 2,
    LABEL_RESULT = 4,
    LABEL_BEST = 8,
    LABEL_VISITS = 16,
} LabelKind;

/* All zeros wants everything. What it points to may be read from several threads at once. */
typedef struct {
    bool (*keep)(const Sample *sample, void *context); /* NULL keeps every sample. */
    void *context;
    /* LabelKinds, of which a sample needs one to be kept; or 0. It only saves time. */
    unsigned labels;
    PositionFilter filter;
    const GameSet *without; /* Games to leave out, or NULL. */
    bool drops_context;     /* Leaves each Sample's `context` undefined, for speed and memory. */
} Selector;

/* How much of a Sample has to be kept. */
size_t selector_stride(const Selector *selector, const Dataset *dataset, Split split);

static inline void sample_copy(void *to, const void *from, size_t stride) {
    if (stride == offsetof(Sample, visits)) /* The usual case, at a size that is inlined. */
        memcpy(to, from, offsetof(Sample, visits));
    else
        memcpy(to, from, stride);
}

uint32_t selector_candidates(const Selector *selector, const BlockPlace *place);
uint64_t selector_all_candidates(const Selector *selector, const Dataset *dataset, Split split);

/* Passes over the games before candidate `from` of a loaded block, and gives the byte at which
 * those before candidate `to` end. Cuts that meet share no game and miss none. */
MUST_CHECK Status selector_cut(const Selector *selector, Block *block, uint64_t from, uint64_t to,
                               size_t *end, Error *err);

typedef struct {
    StoredGame stored;
    size_t kept;
    bool is_partial;  /* Some of its positions may not have been kept. */
    bool is_left_out; /* By `without`. */
} SelectedGame;

/* Replays the block's next game into `samples`, which has room for RECORD_MAX_PLIES, and closes up
 * those that are wanted. */
MUST_CHECK Status selector_next_game(const Selector *selector, Block *block, void *samples,
                                     size_t stride, SelectedGame *game, Error *err);
