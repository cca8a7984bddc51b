/* attention.cuh: one head of one sample, for a block in which each warp has 16 of the queries. */
#pragma once
#include "nn/cuda/kernels/reduce.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

/* Tokens come in tiles of 16: four tiles hold a board, and five a board with extra tokens. */
constexpr int BOARD_TILES = 4, MAX_TILES = 5;

/* A matrix in device memory with a row for each token. */
template <typename T> struct Rows {
    T *data;
    int stride, width;
    bool accumulate = false;

    DEVICE bool in_packs() const { return width % PACK_SIZE<T> == 0; }
};

template <typename T, int TILES> struct HeadMemory {
    static constexpr int TOKENS = TILES * TILE;
    /* A head's channels pass through in chunks. A pack of padding spreads the rows over the banks.
     */
    static constexpr int CHUNK = 8 * PACK_SIZE<T>, NARROW = CHUNK + PACK_SIZE<T>,
                         WIDE = TOKENS + PACK_SIZE<T>;
    static constexpr int STAGED = TILE + PACK_SIZE<float>;

    T narrow[TOKENS * NARROW]; /* A chunk of q, k, v or dy. */
    T wide[TOKENS * WIDE];     /* Another, or a weight for each pair of tokens. */
    float staged[TILES][TILE * STAGED];
    float column_sums[TILES][CHUNK];
};

/* One block's view of its head. Every function is called by the whole block. */
template <typename T, int TILES> class Head {
    using Memory = HeadMemory<T, TILES>;
    using Packs = Access<T, PACK_SIZE<T>>;
    using Scores = Band<TILES>;
    static constexpr int TOKENS = Memory::TOKENS, CHUNK = Memory::CHUNK, NARROW = Memory::NARROW,
                         WIDE = Memory::WIDE;

  public:
    /* `index` counts the heads of all samples. */
    DEVICE Head(const AttentionArgs &a, unsigned index)
        : shared_(*shared_memory<Memory>()), index_(index), heads_(a.heads), tokens_(a.y.h * a.y.w),
          depth_(a.y.c / a.heads), first_query_(int(threadIdx.x / WARP_SIZE) * TILE) {}

    DEVICE float scale() const { return 1.0f / sqrtf(float(depth_)); }

    /* This head's part of [n, T, parts, heads, d]. */
    DEVICE Rows<T> channels(const void *tensor, int part, int parts,
                            bool accumulate = false) const {
        const int stride = parts * heads_ * depth_,
                  column = (part * heads_ + int(index_ % heads_)) * depth_;
        return {mutable_elements(tensor) + size_t{index_ / heads_} * tokens_ * stride + column,
                stride, depth_, accumulate};
    }

    /* This head's part of an optional [n, 3, heads, d]. */
    DEVICE float *sums(float *all, int part) const {
        const size_t row = size_t{index_ / heads_} * 3 + part;
        return all ? all + (row * heads_ + index_ % heads_) * depth_ : nullptr;
    }

    /* This head's part of an optional [n, heads, T, T]. */
    DEVICE Rows<T> pairs(const void *tensor, bool accumulate = false) const {
        if (!tensor) return {};
        return {mutable_elements(tensor) + size_t{index_} * tokens_ * tokens_, tokens_, tokens_,
                accumulate};
    }

    /* For this warp's rows of `left`, the dot product with every row of `right`. */
    DEVICE Scores dot_products(Rows<T> left, Rows<T> right) const {
        Scores dots = {};
        for (int first = 0; first < depth_; first += CHUNK) {
            __syncthreads();
            load_chunk(shared_.narrow, NARROW, left, first);
            load_chunk(shared_.wide, WIDE, right, first);
            __syncthreads();
            add_product(dots, Operand<T, false>{shared_.narrow, NARROW}.from_row(first_query_),
                        Operand<T, false>{shared_.wide, WIDE}, chunk_width(first));
        }
        return dots;
    }

    DEVICE Scores probabilities(const AttentionArgs &a, Rows<T> sample_bias) const {
        Scores scores = dot_products(channels(a.qkv.data, 0, 3), channels(a.qkv.data, 1, 3));
        const float factor = scale();
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++)
            scores[i] = Scores::column(i) < tokens_ ? scores[i] * factor : -INFINITY;
        if (a.pair_bias)
            add_bias(scores, a.pair_bias + index_ % heads_ * tokens_ * tokens_, tokens_);
        if (sample_bias.data) add_bias(scores, sample_bias.data, sample_bias.stride);
        return softmax(scores);
    }

    /* Makes these the weights that mix() uses. */
    DEVICE void publish(const Scores &weights) const {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++)
            assign(shared_.wide[(first_query_ + Scores::row(i)) * WIDE + Scores::column(i)],
                   weights[i]);
    }

    /* result = factor * weights source, or with the weights TRANSPOSED. `sums` optionally gets
     * the sum of its rows, for which those past the last token must come to zero. */
    template <bool TRANSPOSED>
    DEVICE void mix(Rows<T> source, Rows<T> result, float factor, float *sums = nullptr) const {
        const auto weights = Operand<T, TRANSPOSED>{shared_.wide, WIDE}.from_row(first_query_);
        for (int first = 0; first < depth_; first += CHUNK) {
            __syncthreads();
            load_chunk(shared_.narrow, NARROW, source, first);
            __syncthreads();
            for (int column = 0; column < chunk_width(first); column += TILE) {
                Band<1> tile = {};
                add_product(tile, weights,
                            Operand<T, true>{shared_.narrow, NARROW}.from_row(column), TOKENS);
                store(tile, result, first + column, factor);
                if (sums) sum_columns(tile, column);
            }
            if (sums) store_sums(sums + first, min(+CHUNK, depth_ - first), factor);
        }
    }

    /* Writes this warp's rows from `first_column` on, by way of shared memory so as to write whole
     * packs. */
    template <int COUNT>
    DEVICE void store(const Band<COUNT> &band, Rows<T> result, int first_column,
                      float factor) const {
        float *staged = shared_.staged[threadIdx.x / WARP_SIZE];
#pragma unroll
        for (int tile = 0; tile < COUNT; tile++) {
            __syncwarp();
#pragma unroll
            for (int i = 0; i < Band<1>::COUNT; i++)
                staged[band.row(i) * Memory::STAGED + band.column(i)] =
                    factor * band[tile * Band<1>::COUNT + i];
            __syncwarp();
            if (result.in_packs())
                store_staged<Packs>(staged, result, first_column + tile * TILE);
            else
                store_staged<Access<T, 1>>(staged, result, first_column + tile * TILE);
        }
    }

  private:
    static DEVICE T *mutable_elements(const void *tensor) {
        return static_cast<T *>(const_cast<void *>(tensor));
    }

    DEVICE void sum_columns(const Band<1> &tile, int first_column) const {
#pragma unroll
        for (int i = 0; i < tile.COUNT; i++) {
            if (tile.half(i)) continue;
            float sum = tile[i] + tile[i + 2];
            for (int lanes = 4; lanes < WARP_SIZE; lanes *= 2)
                sum += __shfl_xor_sync(WHOLE_WARP, sum, lanes);
            if (tile.row(i) == 0)
                shared_.column_sums[warp_index()][first_column + tile.column(i)] = sum;
        }
    }

    DEVICE void store_sums(float *sums, int width, float factor) const {
        __syncthreads();
        if (int(threadIdx.x) >= width) return;
        float sum = 0;
        for (const auto &warps : shared_.column_sums) sum += warps[threadIdx.x];
        sums[threadIdx.x] = factor * sum;
    }

    /* In whole tiles. */
    DEVICE int chunk_width(int first) const {
        return min(+CHUNK, (depth_ - first + TILE - 1) / TILE * TILE);
    }

    /* Loads and sums are kept apart, or each load would wait for the one before. */
    template <typename Bias>
    DEVICE void add_bias(Scores &scores, const Bias *bias, int stride) const {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            /* A row past the end is never stored, so any bias will do for it. */
            const Bias *row =
                bias + min(first_query_ + Scores::row(2 * half), tokens_ - 1) * stride;
            Bias loaded[Scores::COUNT] = {};
#pragma unroll
            for (int i = 0; i < Scores::COUNT; i++)
                if (Scores::half(i) == half && Scores::column(i) < tokens_)
                    loaded[i] = row[Scores::column(i)];
#pragma unroll
            for (int i = 0; i < Scores::COUNT; i++)
                if (Scores::half(i) == half) scores[i] += to_float(loaded[i]);
        }
    }

    static DEVICE Scores softmax(Scores scores) {
        float largest[2] = {-INFINITY, -INFINITY}, sum[2] = {};
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++)
            largest[Scores::half(i)] = fmaxf(largest[Scores::half(i)], scores[i]);
        for (float &row : largest) row = warp_max(row, 4);
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++)
            sum[Scores::half(i)] += scores[i] = expf(scores[i] - largest[Scores::half(i)]);
        for (float &row : sum) row = 1.0f / warp_sum(row, 4);
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++) scores[i] *= sum[Scores::half(i)];
        return scores;
    }

    /* A thread starts all of its loads before it stores any, so that they wait for memory together.
     */
    DEVICE void load_packs(T *tile, int stride, Rows<T> source, int first) const {
        constexpr int ACROSS = CHUNK / PACK_SIZE<T>, DOWN = TILES * WARP_SIZE / ACROSS,
                      ROUNDS = TOKENS / DOWN;
        const int top = int(threadIdx.x) / ACROSS,
                  column = int(threadIdx.x) % ACROSS * PACK_SIZE<T>;
        uint4 packs[ROUNDS] = {};
#pragma unroll
        for (int i = 0; i < ROUNDS; i++)
            if (top + i * DOWN < tokens_ && first + column < depth_)
                packs[i] = *reinterpret_cast<const uint4 *>(
                    source.data + (top + i * DOWN) * source.stride + first + column);
#pragma unroll
        for (int i = 0; i < ROUNDS; i++)
            *reinterpret_cast<uint4 *>(tile + (top + i * DOWN) * stride + column) = packs[i];
    }

    DEVICE void load_elements(T *tile, int stride, Rows<T> source, int first) const {
        const int width = chunk_width(first);
#pragma unroll 1
        for (int i = int(threadIdx.x); i < TOKENS * width; i += TILES * WARP_SIZE) {
            const int token = i / width, column = i % width;
            const bool inside = token < tokens_ && first + column < depth_;
            assign(tile[token * stride + column],
                   inside ? to_float(source.data[token * source.stride + first + column]) : 0.0f);
        }
    }

    /* Tokens and channels past the end become zeros. */
    DEVICE void load_chunk(T *tile, int stride, Rows<T> source, int first) const {
        if (source.in_packs())
            load_packs(tile, stride, source, first);
        else
            load_elements(tile, stride, source, first);
    }

    template <typename A>
    DEVICE void store_staged(const float *staged, Rows<T> result, int first_column) const {
#pragma unroll 1
        for (int i = lane_index() * A::SIZE; i < TILE * TILE; i += WARP_SIZE * A::SIZE) {
            const int token = first_query_ + i / TILE, column = first_column + i % TILE;
            if (token >= tokens_ || column >= result.width) continue;
            T *place = result.data + token * result.stride + column;
            auto values = A::Parameters::load(staged + i / TILE * Memory::STAGED + i % TILE, 0);
            if (result.accumulate) values += A::load(place, 0);
            /* By way of one wide integer, as nvcc splits a plain store here into four. */
            std::conditional_t<A::SIZE == 1, T, __uint128_t> bits;
            A::store(&bits, 0, values);
            *reinterpret_cast<decltype(bits) *>(place) = bits;
        }
    }

    Memory &shared_;
    const unsigned index_;
    const int heads_, tokens_, depth_, first_query_;
};

/* From the gradient of a softmax's result to that of its input. */
template <int TILES>
DEVICE Band<TILES> softmax_backward(const Band<TILES> &p, Band<TILES> gradient) {
    float mean[2] = {};
#pragma unroll
    for (int i = 0; i < p.COUNT; i++) mean[p.half(i)] += p[i] * gradient[i];
    for (float &row : mean) row = warp_sum(row, 4);
#pragma unroll
    for (int i = 0; i < p.COUNT; i++) gradient[i] = p[i] * (gradient[i] - mean[p.half(i)]);
    return gradient;
}

template <typename T, int TILES>
DEVICE void attend(const Head<T, TILES> &head, const AttentionArgs &a, Rows<T> sample_bias) {
    head.publish(head.probabilities(a, sample_bias));
    head.template mix<false>(head.channels(a.qkv.data, 2, 3), head.channels(a.y.data, 0, 1), 1);
}

/* All but dy are optional. */
struct AttentionGradients {
    const void *dy;
    Grad dqkv, dsample_bias;
    void *dpairs;    /* Each sample's part of the pair bias's gradient. */
    float *qkv_sums; /* [n, qkv.c]: each sample's sum of dqkv's rows. */
};

/* Calls keep(dscores) too. */
template <typename T, int TILES, typename Keep>
DEVICE void attend_backward(const Head<T, TILES> &head, const AttentionArgs &a, Rows<T> sample_bias,
                            const AttentionGradients &g, Keep keep) {
    const auto input = [&](int part) { return head.channels(a.qkv.data, part, 3); };
    const auto gradient = [&](int part) {
        return head.channels(g.dqkv.data, part, 3, g.dqkv.accumulate);
    };
    const auto dy = head.channels(g.dy, 0, 1);
    const auto p = head.probabilities(a, sample_bias);
    const auto dscores = softmax_backward(p, head.dot_products(dy, input(2)));
    keep(dscores);
    if (g.dpairs) head.store(dscores, head.pairs(g.dpairs), 0, 1);
    if (g.dsample_bias.data)
        head.store(dscores, head.pairs(g.dsample_bias.data, g.dsample_bias.accumulate), 0, 1);
    if (!g.dqkv.data) return;
    head.publish(p);
    head.template mix<true>(dy, gradient(2), 1, head.sums(g.qkv_sums, 2));
    head.publish(dscores);
    head.template mix<false>(input(1), gradient(0), head.scale(), head.sums(g.qkv_sums, 0));
    head.template mix<true>(input(0), gradient(1), head.scale(), head.sums(g.qkv_sums, 1));
}

/* attention_templates.cu: the same, with the sample bias mixed from templates on the chip. These
 * add what they read of the templates to `cost`, and never store the bias. */
bool attention_templates_fit(Backend *be, const AttentionArgs &a);
void attention_templates(Gpu &gpu, Cost cost, const AttentionArgs &a);
/* Writes the gradient of bias_layer's input too. */
void attention_templates_backward(Gpu &gpu, Cost cost, const AttentionArgs &a,
                                  const AttentionGradients &g);

/* A kernel is given no host memory. */
inline AttentionArgs for_kernel(AttentionArgs a) {
    a.bias_layer = nullptr;
    return a;
}
