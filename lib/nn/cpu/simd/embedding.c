/* Embeddings and sparse layers. A strip of a position's channels stays in registers while all of
 * its table rows pass by. Positions are taken bucket by bucket, so that only one bucket's rows need
 * be in the cache, however many buckets there are. */
#include "base/macros.h"
#include "nn/cpu/simd/activation.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"

enum { STRIP_VECTORS = 8, STRIP = STRIP_VECTORS * LANES, POSITIONS_AHEAD = 4 };

typedef struct {
    size_t starts[MAX_BUCKETS + 1];
    uint32_t positions[];
} BucketOrder;

typedef struct {
    const EmbeddingArgs *args;
    size_t bucket_rows;
    const uint32_t *order;          /* The positions, sorted by bucket; NULL for one bucket. */
    size_t starts[MAX_BUCKETS + 1]; /* Of each bucket in that order. */
    float *dy, *dtable, *dbias, *dfactor;
} EmbeddingJob;

/* The rows of its bucket that one position names. */
typedef struct {
    const int16_t *indices;
    size_t count, width;
    unsigned first, rows; /* The bucket's. An index before it, once unsigned, is past it too. */
    ptrdiff_t ahead;      /* See distance_ahead. */
} Lookup;

static size_t bucket_floats(const EmbeddingArgs *a) {
    return (size_t)(a->vocabulary / a->buckets) * (size_t)a->y.c;
}

/* The state is the order of the positions. The scratch is, for each member, one bucket with the
 * factor added. */
static WorkspaceSize needs(Backend *be, const EmbeddingArgs *a) {
    return (WorkspaceSize){
        a->buckets > 1 ? sizeof(BucketOrder) + tensor_rows(a->y) * sizeof(uint32_t) : 0,
        a->factor ? team_limit(be) * vec_padded(bucket_floats(a)) * sizeof(float) : 0};
}

static const int16_t *indices_at(const EmbeddingArgs *a, size_t position) {
    return (const int16_t *)a->indices.data + position * (size_t)a->indices.c;
}

static int bucket_at(const EmbeddingArgs *a, size_t position) {
    return embedding_bucket(*indices_at(a, position), a->vocabulary, a->buckets);
}

/* Backward finds this still in the node's state. */
static void sort_by_bucket(const EmbeddingArgs *a) {
    const size_t positions = tensor_rows(a->y);
    BucketOrder *sorted = a->workspace.state;
    size_t next[MAX_BUCKETS] = {0};
    for (size_t i = 0; i < positions; i++) next[bucket_at(a, i)]++;
    sorted->starts[0] = 0;
    for (int b = 0; b < a->buckets; b++) {
        sorted->starts[b + 1] = sorted->starts[b] + next[b];
        next[b] = sorted->starts[b];
    }
    for (size_t i = 0; i < positions; i++) sorted->positions[next[bucket_at(a, i)]++] = (uint32_t)i;
}

static EmbeddingJob plan_job(const EmbeddingArgs *a) {
    EmbeddingJob job = {a, (size_t)(a->vocabulary / a->buckets), .starts = {0, tensor_rows(a->y)}};
    if (a->buckets == 1) return job;
    const BucketOrder *sorted = a->workspace.state;
    job.order = sorted->positions;
    for (int b = 0; b <= a->buckets; b++) job.starts[b] = sorted->starts[b];
    return job;
}

static size_t position_at(const EmbeddingJob *job, size_t i) {
    return job->order ? job->order[i] : i;
}

/* From a position to one that comes a little later, in floats. Sorted positions skip through
 * memory, which the processor does not foresee, so each strip fetches its part of that one. */
VEC_INLINE ptrdiff_t distance_ahead(const EmbeddingJob *job, size_t i) {
    const EmbeddingArgs *a = job->args;
    const size_t later = position_at(job, MIN(i + POSITIONS_AHEAD, job->starts[a->buckets] - 1));
    __builtin_prefetch(indices_at(a, later));
    return ((ptrdiff_t)later - (ptrdiff_t)position_at(job, i)) * a->y.c;
}

VEC_INLINE Lookup lookup_at(const EmbeddingJob *job, int bucket, size_t i) {
    const EmbeddingArgs *a = job->args;
    const unsigned rows = (unsigned)job->bucket_rows;
    return (Lookup){indices_at(a, position_at(job, i)),
                    (size_t)a->indices.c,
                    (size_t)a->y.c,
                    (unsigned)bucket * rows,
                    rows,
                    distance_ahead(job, i)};
}

VEC_INLINE Vec load_and_fetch(const float *p, ptrdiff_t ahead, int lanes) {
    __builtin_prefetch(p + ahead, 0, 2);
    return vec_load_part(p, lanes);
}

/* Hides where a pointer came from. gcc would otherwise keep an offset for each vector of a strip,
 * run out of registers, and double the instructions of these loops. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* An NNUE's activations are applied, and undone, while a strip is in registers. */
static Activation activation_in_strips(const EmbeddingArgs *a) {
    const Activation kind = a->epilogue.activation;
    return !a->epilogue.residual && (kind == ACT_SCRELU || kind == ACT_CLIPPED_RELU) ? kind
                                                                                     : ACT_NONE;
}

/* Each of the vectors has `lanes` in use. */
VEC_INLINE void gather(float *y, const float *table, const float *bias, Lookup lookup,
                       Activation kind, int vectors, int lanes) {
    Vec sums[STRIP_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) {
        sums[j] = bias ? vec_load_part(bias + j * LANES, lanes) : vec_zero();
    }
    for (size_t k = 0; k < lookup.count; k++) {
        const unsigned index = (unsigned)lookup.indices[k] - lookup.first;
        if (index >= lookup.rows) continue;
        const float *row = table + index * lookup.width;
        OPAQUE(row);
        UNROLL for (int j = 0; j < vectors; j++) sums[j] += vec_load_part(row + j * LANES, lanes);
    }
    if (kind == ACT_SCRELU) {
        UNROLL for (int j = 0; j < vectors; j++) sums[j] = vec_activation(ACT_SCRELU, sums[j]);
    } else if (kind == ACT_CLIPPED_RELU) {
        UNROLL for (int j = 0; j < vectors; j++) sums[j] =
            vec_activation(ACT_CLIPPED_RELU, sums[j]);
    }
    UNROLL for (int j = 0; j < vectors; j++) {
        __builtin_prefetch(y + j * LANES + lookup.ahead, 1, 2);
        vec_store_part(y + j * LANES, sums[j], lanes);
    }
}

VEC_INLINE void add_to_row(float *row, const Vec *gradients, int vectors, int lanes) {
    OPAQUE(row);
    UNROLL for (int j = 0; j < vectors; j++) {
        float *to = row + j * LANES;
        vec_store_part(to, vec_load_part(to, lanes) + gradients[j], lanes);
    }
}

/* One position's part of the backward pass. dtable and dbias are optional. */
typedef struct {
    float *dtable, *dbias;
    const float *dy, *y;
    Activation kind;
    Lookup lookup;
} Scatter;

VEC_INLINE void scatter(const Scatter *s, size_t c, int vectors, int lanes) {
    Vec gradients[STRIP_VECTORS];
    UNROLL for (int j = 0; j < vectors; j++) gradients[j] =
        load_and_fetch(s->dy + c + j * LANES, s->lookup.ahead, lanes);
    if (s->kind == ACT_SCRELU) {
        UNROLL for (int j = 0; j < vectors; j++) {
            gradients[j] *=
                vec_slope(ACT_SCRELU, load_and_fetch(s->y + c + j * LANES, s->lookup.ahead, lanes));
        }
    } else if (s->kind == ACT_CLIPPED_RELU) {
        UNROLL for (int j = 0; j < vectors; j++) {
            gradients[j] *= vec_slope(ACT_CLIPPED_RELU,
                                      load_and_fetch(s->y + c + j * LANES, s->lookup.ahead, lanes));
        }
    }
    if (s->dbias) add_to_row(s->dbias + c, gradients, vectors, lanes);
    if (!s->dtable) return;
    float *dtable = s->dtable + c;
    const Lookup lookup = s->lookup;
    for (size_t k = 0; k < lookup.count; k++) {
        const unsigned index = (unsigned)lookup.indices[k] - lookup.first;
        if (index < lookup.rows)
            add_to_row(dtable + index * lookup.width, gradients, vectors, lanes);
    }
}

static const float *add_factor(const EmbeddingArgs *a, const float *table, Member me) {
    const size_t count = bucket_floats(a);
    float *sums = (float *)a->workspace.scratch + me.index * vec_padded(count);
    for (size_t i = 0; i < count; i += LANES) {
        const int lanes = vec_lanes_at(i, count);
        vec_store_part(sums + i, stream_load(table + i, lanes) + stream_load(a->factor + i, lanes),
                       lanes);
    }
    return sums;
}

static void forward_bucket(Member me, const EmbeddingJob *job, int bucket, Range run) {
    const EmbeddingArgs *a = job->args;
    const size_t width = (size_t)a->y.c;
    const float *table = a->table + (size_t)bucket * bucket_floats(a);
    const Activation kind = activation_in_strips(a);
    if (a->factor) table = add_factor(a, table, me);
    for (size_t i = run.begin; i < run.end; i++) {
        const size_t position = position_at(job, i);
        const Lookup lookup = lookup_at(job, bucket, i);
        const float *residual = optional_at(a->epilogue.residual, position * width);
        float *y = (float *)a->y.data + position * width;
        size_t c = 0;
        for (; c + STRIP <= width; c += STRIP) {
            gather(y + c, table + c, optional_at(a->bias, c), lookup, kind, STRIP_VECTORS, LANES);
        }
        for (; c < width; c += LANES) {
            gather(y + c, table + c, optional_at(a->bias, c), lookup, kind, 1,
                   vec_lanes_at(c, width));
        }
        if (residual) floats_put(y, residual, width, true);
        if (kind != a->epilogue.activation) activate(a->epilogue.activation, y, y, width);
    }
}

static void forward_share(Member me, const void *context) {
    const EmbeddingJob *job = context;
    const Range mine = team_share(me, tensor_rows(job->args->y), 1);
    for (int b = 0; b < job->args->buckets; b++) {
        const Range run = {MAX(mine.begin, job->starts[b]), MIN(mine.end, job->starts[b + 1])};
        if (run.begin < run.end) forward_bucket(me, job, b, run);
    }
}

static size_t team_size(const Backend *be, const EmbeddingArgs *a) {
    return team_size_for(be, tensor_count(a->y) * (size_t)(a->indices.c + 8) / 8);
}

static void forward(Backend *be, const EmbeddingArgs *a) {
    if (a->buckets > 1) sort_by_bucket(a);
    const EmbeddingJob job = plan_job(a);
    team_run(team_size(be, a), forward_share, &job);
}

VEC_INLINE void scatter_columns(const Scatter *s, Range columns) {
    size_t c = columns.begin;
    for (; c + STRIP <= columns.end; c += STRIP) scatter(s, c, STRIP_VECTORS, LANES);
    for (; c + STRIP / 2 <= columns.end; c += STRIP / 2) scatter(s, c, STRIP_VECTORS / 2, LANES);
    for (; c < columns.end; c += LANES) scatter(s, c, 1, vec_lanes_at(c, columns.end));
}

static void backward_bucket(const EmbeddingJob *job, int bucket, Range columns) {
    const EmbeddingArgs *a = job->args;
    const size_t width = (size_t)a->y.c, count = columns.end - columns.begin;
    float *dtable = job->dtable ? job->dtable + (size_t)bucket * bucket_floats(a) : NULL;
    const float *y = a->epilogue.activation == ACT_NONE ? NULL : a->y.data;
    const Activation kind = activation_in_strips(a);
    for (size_t i = job->starts[bucket]; i < job->starts[bucket + 1]; i++) {
        const size_t position = position_at(job, i), at = position * width;
        if (kind != a->epilogue.activation)
            scale_by_slope(a->epilogue.activation, job->dy + at + columns.begin,
                           optional_at(y, at + columns.begin), count);
        scatter_columns(&(Scatter){dtable, job->dbias, job->dy + at, optional_at(y, at), kind,
                                   lookup_at(job, bucket, i)},
                        columns);
    }
    for (size_t at = columns.begin; job->dfactor && at < bucket_floats(a); at += width)
        floats_put(job->dfactor + at, dtable + at, count, bucket > 0);
}

/* Any position may touch any table row, so members share out the channels. */
static void backward_share(Member me, const void *context) {
    const EmbeddingJob *job = context;
    const Range mine = team_share(me, (size_t)job->args->y.c, STRIP / 4);
    for (int b = 0; b < job->args->buckets && mine.begin < mine.end; b++)
        backward_bucket(job, b, mine);
}

static void backward(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable, float *dbias,
                     float *dfactor) {
    EmbeddingJob job = plan_job(a);
    job.dy = dy;
    job.dtable = dtable;
    job.dbias = dbias;
    job.dfactor = dfactor;
    team_run(team_size(be, a), backward_share, &job);
}

void install_embedding(Kernels *table) {
    table->embedding_needs = needs;
    table->embedding = forward;
    table->embedding_backward = backward;
}
