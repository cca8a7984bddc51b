/* attention.cu: fused attention. A block has one head of one sample and each warp 16 of its
 * queries, so the scores never leave the chip. Backward computes them again, which costs less than
 * storing them would. */
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

namespace {

/* Tokens come in tiles of 16: four tiles hold a board, and five a board with extra tokens. */
constexpr int BOARD_TILES = 4, MAX_TILES = 5;

/* A matrix in device memory with a row for each token. */
template <typename T> struct Rows {
    T *data;
    int stride, width;
    bool accumulate = false;

    DEVICE bool in_packs() const { return width % PACK_SIZE<T> == 0; }
};

template <typename T, int TILES> struct Shared {
    static constexpr int TOKENS = TILES * TILE;
    /* A head's channels pass through in chunks. A pack of padding spreads the rows over the banks.
     */
    static constexpr int CHUNK = 8 * PACK_SIZE<T>, NARROW = CHUNK + PACK_SIZE<T>,
                         WIDE = TOKENS + PACK_SIZE<T>;
    static constexpr int STAGED = TILE + PACK_SIZE<float>;

    T narrow[TOKENS * NARROW]; /* A chunk of q, k, v or dy. */
    T wide[TOKENS * WIDE];     /* Another, or a weight for each pair of tokens. */
    float staged[TILES][TILE * STAGED];
};

/* One block's view of its head. Every function is called by the whole block. */
template <typename T, int TILES> class Head {
    using Memory = Shared<T, TILES>;
    using Packs = Access<T, PACK_SIZE<T>>;
    using Scores = Band<TILES>;
    static constexpr int TOKENS = Memory::TOKENS, CHUNK = Memory::CHUNK, NARROW = Memory::NARROW,
                         WIDE = Memory::WIDE;

  public:
    DEVICE explicit Head(const AttentionArgs &a)
        : shared_(*shared_memory<Memory>()), heads_(a.heads), tokens_(a.y.h * a.y.w),
          depth_(a.y.c / a.heads), first_query_(int(threadIdx.x / WARP_SIZE) * TILE) {}

    DEVICE float scale() const { return 1.0f / sqrtf(float(depth_)); }

    /* This head's part of [n, T, parts, heads, d]. */
    DEVICE Rows<T> channels(const void *tensor, int part, int parts,
                            bool accumulate = false) const {
        const int stride = parts * heads_ * depth_,
                  column = (part * heads_ + int(blockIdx.x % heads_)) * depth_;
        return {mutable_elements(tensor) + size_t{blockIdx.x / heads_} * tokens_ * stride + column,
                stride, depth_, accumulate};
    }

    /* This head's part of [n, heads, T, T]. */
    DEVICE Rows<T> pairs(const void *tensor, bool accumulate = false) const {
        return {mutable_elements(tensor) + size_t{blockIdx.x} * tokens_ * tokens_, tokens_, tokens_,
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

    DEVICE Scores probabilities(const AttentionArgs &a) const {
        Scores scores = dot_products(channels(a.qkv.data, 0, 3), channels(a.qkv.data, 1, 3));
        const float factor = scale();
#pragma unroll
        for (int i = 0; i < Scores::COUNT; i++)
            scores[i] = Scores::column(i) < tokens_ ? scores[i] * factor : -INFINITY;
        if (a.pair_bias) add_bias(scores, a.pair_bias + blockIdx.x % heads_ * tokens_ * tokens_);
        if (a.sample_bias) add_bias(scores, pairs(a.sample_bias).data);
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

    /* result = factor * weights source, or with the weights TRANSPOSED. */
    template <bool TRANSPOSED> DEVICE void mix(Rows<T> source, Rows<T> result, float factor) const {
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
            }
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

    /* In whole tiles. */
    DEVICE int chunk_width(int first) const {
        return min(+CHUNK, (depth_ - first + TILE - 1) / TILE * TILE);
    }

    /* Loads and sums are kept apart, or each load would wait for the one before. */
    template <typename Bias> DEVICE void add_bias(Scores &scores, const Bias *bias) const {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            /* A row past the end is never stored, so any bias will do for it. */
            const Bias *row =
                bias + min(first_query_ + Scores::row(2 * half), tokens_ - 1) * tokens_;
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
    const int heads_, tokens_, depth_, first_query_;
};

template <typename T, int TILES> __global__ void attention_kernel(AttentionArgs a) {
    const Head<T, TILES> head(a);
    head.publish(head.probabilities(a));
    head.template mix<false>(head.channels(a.qkv.data, 2, 3), head.channels(a.y.data, 0, 1), 1);
}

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

/* `dpairs` is optional, and takes each sample's part of the pair bias's gradient. */
template <typename T, int TILES>
__global__ void backward_kernel(AttentionArgs a, const void *dy, Grad dqkv, void *dpairs,
                                Grad dsample_bias) {
    const Head<T, TILES> head(a);
    const auto input = [&](int part) { return head.channels(a.qkv.data, part, 3); };
    const auto gradient = [&](int part) {
        return head.channels(dqkv.data, part, 3, dqkv.accumulate);
    };
    const auto p = head.probabilities(a);
    const auto dscores = softmax_backward(p, head.dot_products(head.channels(dy, 0, 1), input(2)));
    if (dpairs) head.store(dscores, head.pairs(dpairs), 0, 1);
    if (dsample_bias.data)
        head.store(dscores, head.pairs(dsample_bias.data, dsample_bias.accumulate), 0, 1);
    if (!dqkv.data) return;
    head.publish(p);
    head.template mix<true>(head.channels(dy, 0, 1), gradient(2), 1);
    head.publish(dscores);
    head.template mix<false>(input(1), gradient(0), head.scale());
    head.template mix<true>(input(0), gradient(1), head.scale());
}

template <typename T, int TILE_COUNT> struct Variant {
    using Element = T;
    static constexpr int TILES = TILE_COUNT;
    static_assert(sizeof(Shared<T, TILES>) <= 48 << 10, "more would have to be asked for");

    static Grid grid(const AttentionArgs &a) {
        return {unsigned(a.y.n * a.heads), TILES * WARP_SIZE, sizeof(Shared<T, TILES>)};
    }
};

template <typename Body> void dispatch_variant(Gpu &gpu, const AttentionArgs &a, Body body) {
    const size_t tokens = tensor_positions(a.y);
    if (tokens > MAX_TILES * TILE)
        return gpu_fail(gpu, ERR_LIMIT, "attention on a GPU takes at most %d tokens, not %zu",
                        MAX_TILES * TILE, tokens);
    dispatch_elements(a.y.type, [&](auto access) {
        using T = typename decltype(access)::Element;
        tokens <= BOARD_TILES *TILE ? body(Variant<T, BOARD_TILES>())
                                    : body(Variant<T, MAX_TILES>());
    });
}

/* [n, heads, T, T] in the activation type. */
Tensor pairs_of(const AttentionArgs &a, void *data) {
    const int tokens = int(tensor_positions(a.y));
    return {data, a.y.type, a.y.n, a.heads, tokens, tokens};
}

Cost cost_of(const char *name, const AttentionArgs &a, int passes, int pair_passes, int products) {
    Cost cost = streaming_cost(name, a.y, passes, 2.0 * products * double(tensor_positions(a.y)));
    cost.bytes += pair_passes * double(tensor_bytes(pairs_of(a, nullptr)));
    return cost;
}

WorkspaceSize needs(Backend *, const AttentionArgs *a) {
    return {0, a->workspace.training && a->pair_bias ? tensor_bytes(pairs_of(*a, nullptr)) : 0};
}

void forward(Backend *be, const AttentionArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch_variant(gpu, *a, [&](auto variant) {
        using V = decltype(variant);
        launch(gpu, cost_of("attention", *a, 4, a->sample_bias != nullptr, 2),
               attention_kernel<typename V::Element, V::TILES>, V::grid(*a), *a);
    });
}

void backward(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv, float *dpair_bias,
              Grad dsample_bias) {
    Gpu &gpu = gpu_of(be);
    void *dpairs = dpair_bias ? a->workspace.scratch : nullptr;
    const int pair_passes =
        (a->sample_bias != nullptr) + (dpairs != nullptr) + passes_to_write(dsample_bias);
    dispatch_variant(gpu, *a, [&](auto variant) {
        using V = decltype(variant);
        launch(gpu,
               cost_of("attention backward", *a, 4 + 3 * passes_to_write(dqkv), pair_passes, 5),
               backward_kernel<typename V::Element, V::TILES>, V::grid(*a), *a, dy, dqkv, dpairs,
               dsample_bias);
    });
    if (dpairs) sum_samples(gpu, pairs_of(*a, dpairs), dpair_bias);
}

} // namespace

void install_attention(Kernels &kernels) {
    kernels.attention_needs = needs;
    kernels.attention = forward;
    kernels.attention_backward = backward;
}
