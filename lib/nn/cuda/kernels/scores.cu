/* scores.cu: scores for a list of candidates. Backward gathers, as candidates share positions. */
#include "nn/cuda/kernels/candidates.cuh"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/scores_pairs.h"

namespace {

/* One sample of x, in packs. */
template <typename A> struct Features {
    const typename A::Element *data;
    int positions, elements, columns, pair_columns, first_term;

    DEVICE Features(const ScoresArgs &a, size_t sample)
        : positions(a.x.h * a.x.w), elements(positions * a.x.c), columns(a.x.c / A::SIZE),
          pair_columns(a.pair_width / A::SIZE), first_term(a.pair_width ? 2 : 0) {
        data = static_cast<const typename A::Element *>(a.x.data) + sample * elements;
    }
    DEVICE bool has_pair(const int16_t *candidate) const {
        return pair_columns && candidate[0] < positions && candidate[1] >= 0 &&
               candidate[1] < positions;
    }
    DEVICE typename A::Values pack(int position, int column) const {
        return A::load(data, position * columns + column);
    }
};

template <typename A>
DEVICE float score_of(const ScoresArgs &a, const Features<A> &x, const int16_t *candidate) {
    float score = 0;
    if (x.has_pair(candidate)) {
        for (int c = 0; c < x.pair_columns; c++)
            score += sum_of(x.pack(candidate[0], c) * x.pack(candidate[1], x.pair_columns + c));
        score *= a.pair_scale;
    }
    for (int term = x.first_term; term < a.candidates.c; term++)
        if (candidate[term] >= 0 && candidate[term] < x.elements)
            score += to_float(x.data[candidate[term]]);
    return score;
}

template <typename A> __global__ void scores_kernel(ScoresArgs a) {
    const size_t sample = warp_item();
    if (sample >= size_t(a.x.n)) return;
    const Candidates candidates(a.candidates, sample);
    const Features<A> x(a, sample);
    float *scores = static_cast<float *>(a.y.data) + sample * candidates.capacity;
    for (int k = int(threadIdx.x); k < candidates.capacity; k += WARP_SIZE)
        scores[k] = k < candidates.count ? score_of(a, x, candidates[k]) : -INFINITY;
}

/* What one candidate's score gains from each element of a pack of x. */
template <typename A>
DEVICE typename A::Values slopes_of(const ScoresArgs &a, const Features<A> &x,
                                    const int16_t *candidate, int position, int column) {
    typename A::Values slopes = {};
    if (column < 2 * x.pair_columns && x.has_pair(candidate)) {
        const int side = column >= x.pair_columns;
        if (candidate[side] == position)
            slopes = x.pack(candidate[1 - side],
                            side ? column - x.pair_columns : column + x.pair_columns) *
                     a.pair_scale;
    }
    for (int term = x.first_term; term < a.candidates.c; term++) {
        const int offset = candidate[term] - (position * x.columns + column) * A::SIZE;
        for (int i = 0; i < A::SIZE; i++) slopes[i] += offset == i ? 1.0f : 0.0f;
    }
    return slopes;
}

template <typename A> __global__ void backward_kernel(ScoresArgs a, const float *dy, Grad dx) {
    const size_t sample = blockIdx.x;
    const Candidates candidates(a.candidates, sample);
    const Features<A> x(a, sample);
    const int packs = x.positions * x.columns;
    for (int pack = int(threadIdx.x); pack < packs; pack += BLOCK_THREADS) {
        const int position = pack / x.columns, column = pack % x.columns;
        typename A::Values sum = {};
        for (int k = 0; k < candidates.count; k++)
            sum += slopes_of(a, x, candidates[k], position, column) *
                   dy[sample * candidates.capacity + k];
        A::write(dx, sample * packs + pack, sum);
    }
}

/* As if every list were full: their lengths are known only on the device. */
Cost cost_of(const char *name, const ScoresArgs &a, int passes) {
    return {name,
            double(passes * tensor_bytes(a.x) + tensor_bytes(a.candidates) + tensor_bytes(a.y)),
            double(tensor_count(a.y)) * (2 * a.pair_width + a.candidates.c)};
}

/* Divisible by a pack's size just when both a position and a pair's half are. */
size_t common_width(const ScoresArgs &a) { return size_t(a.x.c | a.pair_width); }

void forward(Backend *be, const ScoresArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, common_width(*a), [&](auto access) {
        launch(gpu, cost_of("scores", *a, 1), scores_kernel<decltype(access)>,
               warp_grid(size_t(a->x.n)), *a);
    });
}

void backward(Backend *be, const ScoresArgs *a, const float *dy, Grad dx) {
    Gpu &gpu = gpu_of(be);
    const Cost cost = cost_of("scores backward", *a, 1 + passes_to_write(dx));
    if (scores_pairs_fit(be, *a)) return scores_pairs_backward(gpu, cost, *a, dy, dx);
    dispatch(a->x.type, common_width(*a), [&](auto access) {
        launch(gpu, cost, backward_kernel<decltype(access)>, {unsigned(a->x.n), BLOCK_THREADS, 0},
               *a, dy, dx);
    });
}

} // namespace

void install_scores(Kernels &kernels) {
    kernels.scores_needs = [](Backend *be, const ScoresArgs *a) {
        scores_pairs_fit(be, *a); /* Which tells the back end so. */
        return WorkspaceSize{0, 0};
    };
    kernels.scores = forward;
    kernels.scores_backward = backward;
}
