/* An NNUE's inputs: each side's features, for an embedding to sum, and the output bucket. */
#include <stdlib.h>
#include <string.h>

#include "model/encoders/encoder.h"

enum { INDICES = COLOR_COUNT * NNUE_MAX_ACTIVE, HALF_BOARD = SQUARE_COUNT / 2 };

static void write_pieces(const View *view, void *out) {
    nnue_active_features(view->features, &view->sample->board, view->us, view->cpu, out);
}

static const InputGroup pieces = {"pieces", INDICES, write_pieces, false};

const InputKind input_sparse = {
    "sparse", TYPE_I16, COLOR_COUNT, 1, OP_INPUT, NNUE_BUCKET_FEATURES, &pieces, 1,
};

static void write_output_bucket(const View *view, void *out) {
    *(int16_t *)out =
        (int16_t)nnue_output_bucket(view->features, packed_occupied(&view->sample->board));
}

static const InputGroup piece_count = {"pieces", 1, write_output_bucket, false};

const InputKind input_output_buckets = {
    "output_buckets", TYPE_I16, 1, 1, OP_INPUT, 0, &piece_count, 1,
};

/* Returns how many numbers the text lists, of which the table takes the first 64. */
static int parse_buckets(ConfigReader *r, const char *text, uint8_t table[SQUARE_COUNT]) {
    int count = 0;
    for (text += strspn(text, " ,"); *text; text += strspn(text, " ,"), count++) {
        const size_t length = strcspn(text, " ,");
        const long bucket = strspn(text, "0123456789") == length ? strtol(text, NULL, 10) : -1;
        if (bucket < 0 || bucket >= NNUE_MAX_KING_BUCKETS)
            config_fail(r, "king_buckets", "king_buckets lists '%.*s', but a bucket is 0 to %d",
                        (int)length, text, NNUE_MAX_KING_BUCKETS - 1);
        else if (count < SQUARE_COUNT)
            table[count] = (uint8_t)bucket;
        text += length;
    }
    return count;
}

static void read_king_buckets(FeatureSet *set, ConfigReader *r) {
    const char *text = config_string(r, "king_buckets", NULL);
    if (!text) return;
    uint8_t table[SQUARE_COUNT] = {0};
    const int count = parse_buckets(r, text, table);
    if (count != (set->mirrored ? HALF_BOARD : SQUARE_COUNT))
        config_fail(
            r, "king_buckets",
            "king_buckets lists %d squares, but must list the 32 of files a to d, or all 64 "
            "with king_mirror = no",
            count);
    uint64_t used = 0;
    for (Square s = 0; s < SQUARE_COUNT; s++) {
        const int file = MIN(square_file(s), 7 - square_file(s));
        set->king_bucket[s] = table[set->mirrored ? 4 * square_rank(s) + file : s];
        set->king_buckets = MAX(set->king_buckets, set->king_bucket[s] + 1);
        used |= UINT64_C(1) << set->king_bucket[s];
    }
    if (bb_count(used) != set->king_buckets)
        config_fail(r, "king_buckets", "king_buckets gives no square to bucket %d; count from 0",
                    bb_first(~used));
}

void sparse_read_features(FeatureSet *set, ConfigReader *r) {
    *set = (FeatureSet){.mirrored = config_bool(r, "king_mirror", true), .king_buckets = 1};
    read_king_buckets(set, r);
    set->output_buckets = (int)config_int(r, "output_buckets", 1, 1, NNUE_MAX_OUTPUT_BUCKETS);
    const char *key = config_has(r, "king_mirror") ? "king_mirror" : "king_buckets";
    if (config_has(r, key) && !config_has(r, input_sparse.key))
        config_fail(r, key, "%s needs 'sparse = pieces'", key);
}
