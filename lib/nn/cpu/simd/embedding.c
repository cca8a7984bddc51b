/* Embeddings and sparse layers. A strip of a position's channels stays in registers while all of
 * its table rows pass by. */
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"

enum { STRIP_VECTORS = 8, STRIP = STRIP_VECTORS * LANES };

/* The table rows that one position names. */
typedef struct {
    const int16_t *indices;
    size_t count, width;
    unsigned vocabulary; /* A negative index, once unsigned, is past it too. */
} Lookup;

static Lookup lookup_at(const EmbeddingArgs *a, size_t row) {
    const size_t count = (size_t)a->indices.c;
    return (Lookup){(const int16_t *)a->indices.data + row * count, count, (size_t)a->y.c,
                    (unsigned)a->vocabulary};
}

/* Hides where a pointer came from. gcc would otherwise keep an offset for each vector of a strip,
 * run out of registers, and double the instructions of these loops. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* Each of the vectors has `lanes` in use. */
VEC_INLINE void gather(float *y, const float *table, const float *bias, Lookup lookup, int vectors,
                       int lanes) {
    Vec sums[STRIP_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) {
        sums[j] = bias ? vec_load_part(bias + j * LANES, lanes) : vec_zero();
    }
    for (size_t k = 0; k < lookup.count; k++) {
        const unsigned index = (unsigned)lookup.indices[k];
        if (index >= lookup.vocabulary) continue;
        const float *row = table + index * lookup.width;
        OPAQUE(row);
        UNROLL for (int j = 0; j < vectors; j++) sums[j] += vec_load_part(row + j * LANES, lanes);
    }
    UNROLL for (int j = 0; j < vectors; j++) stream_store(y + j * LANES, sums[j], lanes);
}

VEC_INLINE void scatter(float *dtable, const float *dy, Lookup lookup, int vectors, int lanes) {
    Vec gradients[STRIP_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) gradients[j] = vec_load_part(dy + j * LANES, lanes);
    for (size_t k = 0; k < lookup.count; k++) {
        const unsigned index = (unsigned)lookup.indices[k];
        if (index >= lookup.vocabulary) continue;
        float *row = dtable + index * lookup.width;
        OPAQUE(row);
        UNROLL for (int j = 0; j < vectors; j++) {
            float *to = row + j * LANES;
            vec_store_part(to, vec_load_part(to, lanes) + gradients[j], lanes);
        }
    }
}

static void forward_share(Member me, const void *context) {
    const EmbeddingArgs *a = context;
    const size_t width = (size_t)a->y.c;
    const Range mine = team_share(me, tensor_rows(a->y), 1);
    for (size_t row = mine.begin; row < mine.end; row++) {
        const Lookup lookup = lookup_at(a, row);
        const float *residual = optional_at(a->epilogue.residual, row * width);
        float *y = (float *)a->y.data + row * width;
        size_t c = 0;
        for (; c + STRIP <= width; c += STRIP) {
            gather(y + c, a->table + c, optional_at(a->bias, c), lookup, STRIP_VECTORS, LANES);
        }
        for (; c < width; c += LANES) {
            gather(y + c, a->table + c, optional_at(a->bias, c), lookup, 1, vec_lanes_at(c, width));
        }
        if (residual) floats_put(y, residual, width, true);
        activate(a->epilogue.activation, y, y, width);
    }
}

static size_t team_size(const Backend *be, const EmbeddingArgs *a) {
    return team_size_for(be, tensor_count(a->y) * (size_t)(a->indices.c + 8) / 8);
}

static void forward(Backend *be, const EmbeddingArgs *a) {
    team_run(team_size(be, a), forward_share, a);
}

typedef struct {
    const EmbeddingArgs *args;
    float *dy, *dtable, *dbias;
} EmbeddingJob;

static void scatter_columns(float *dtable, const float *dy, Lookup lookup, Range columns) {
    size_t c = columns.begin;
    for (; c + STRIP <= columns.end; c += STRIP) {
        scatter(dtable + c, dy + c, lookup, STRIP_VECTORS, LANES);
    }
    for (; c + STRIP / 2 <= columns.end; c += STRIP / 2) {
        scatter(dtable + c, dy + c, lookup, STRIP_VECTORS / 2, LANES);
    }
    for (; c < columns.end; c += LANES) {
        scatter(dtable + c, dy + c, lookup, 1, vec_lanes_at(c, columns.end));
    }
}

/* Any position may touch any table row, so members share out the channels. */
static void backward_share(Member me, const void *context) {
    const EmbeddingJob *job = context;
    const EmbeddingArgs *a = job->args;
    const size_t width = (size_t)a->y.c;
    const Range mine = team_share(me, width, STRIP / 4);
    const size_t count = mine.end - mine.begin;
    for (size_t row = 0; row < tensor_rows(a->y) && count; row++) {
        const size_t at = row * width + mine.begin;
        scale_by_slope(a->epilogue.activation, job->dy + at, optional_at(a->y.data, at), count);
        if (job->dbias) floats_put(job->dbias + mine.begin, job->dy + at, count, true);
        if (job->dtable)
            scatter_columns(job->dtable, job->dy + row * width, lookup_at(a, row), mine);
    }
}

static void backward(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable, float *dbias) {
    team_run(team_size(be, a), backward_share, &(EmbeddingJob){a, dy, dtable, dbias});
}

void install_embedding(Kernels *table) {
    table->embedding = forward;
    table->embedding_backward = backward;
}
