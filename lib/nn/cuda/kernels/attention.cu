/* attention.cu: fused attention. A block has one head of one sample and each warp 16 of its
 * queries, so the scores never leave the chip. Backward computes them again, which costs less than
 * storing them would. */
#include "nn/cuda/kernels/attention.cuh"

#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"

namespace {

template <typename T, int TILES> __global__ void attention_kernel(AttentionArgs a) {
    const Head<T, TILES> head(a, blockIdx.x);
    attend(head, a, head.pairs(a.sample_bias));
}

template <typename T, int TILES>
__global__ void backward_kernel(AttentionArgs a, AttentionGradients g) {
    const Head<T, TILES> head(a, blockIdx.x);
    attend_backward(head, a, head.pairs(a.sample_bias), g, [](const Band<TILES> &) {});
}

template <typename T, int TILE_COUNT> struct Variant {
    using Element = T;
    static constexpr int TILES = TILE_COUNT;
    static_assert(sizeof(HeadMemory<T, TILES>) <= DEFAULT_SHARED_BYTES);

    static Grid grid(const AttentionArgs &a) {
        return {unsigned(a.y.n * a.heads), TILES * WARP_SIZE, sizeof(HeadMemory<T, TILES>)};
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

double pairs_bytes(const AttentionArgs &a) { return double(tensor_bytes(pairs_of(a, nullptr))); }

/* All but the reading of the sample bias. */
Cost cost_of(const char *name, const AttentionArgs &a, int passes, int products) {
    const double tokens = double(tensor_positions(a.y));
    return streaming_cost(name, a.y, passes, 2.0 * products * tokens)
        .plus(a.pair_bias ? a.heads * tokens * tokens * sizeof(float) : 0);
}

/* The scratch holds each sample's sums of dqkv, and then its part of the pair bias's gradient. */
size_t sums_bytes(const AttentionArgs &a) {
    return a.dqkv_sums ? round_up(size_t(a.qkv.n) * size_t(a.qkv.c) * sizeof(float), 256) : 0;
}

WorkspaceSize needs(Backend *be, const AttentionArgs *a) {
    attention_templates_fit(be, *a); /* Which tells the back end so. */
    const bool learns_pairs = a->workspace.training && a->pair_bias;
    return {0, sums_bytes(*a) + (learns_pairs ? tensor_bytes(pairs_of(*a, nullptr)) : 0)};
}

void forward(Backend *be, const AttentionArgs *a) {
    Gpu &gpu = gpu_of(be);
    const Cost cost = cost_of("attention", *a, 4, 2);
    if (attention_templates_fit(be, *a)) return attention_templates(gpu, cost, *a);
    if (a->bias_layer) be->kernels.linear.forward(be, &a->bias_layer->matmul);
    dispatch_variant(gpu, *a, [&](auto variant) {
        using V = decltype(variant);
        launch(gpu, cost.plus(a->sample_bias ? pairs_bytes(*a) : 0),
               attention_kernel<typename V::Element, V::TILES>, V::grid(*a), for_kernel(*a));
    });
}

void backward(Backend *be, const AttentionArgs *a, const void *dy, Grad dqkv, float *dpair_bias,
              Grad dsample_bias) {
    Gpu &gpu = gpu_of(be);
    char *scratch = static_cast<char *>(a->workspace.scratch);
    Partials<1> sums = {};
    if (a->dqkv_sums)
        sums = {reinterpret_cast<float *>(scratch), unsigned(a->qkv.n), unsigned(a->qkv.c)};
    const AttentionGradients g = {dy, dqkv, dsample_bias,
                                  dpair_bias ? scratch + sums_bytes(*a) : nullptr, sums.data};
    const int pair_passes = (g.dpairs != nullptr) + passes_to_write(dsample_bias);
    const Cost cost = cost_of("attention backward", *a, 4 + 3 * passes_to_write(dqkv), 5)
                          .plus(pair_passes * pairs_bytes(*a) + sums.bytes());
    const bool fused = attention_templates_fit(be, *a);
    if (fused)
        attention_templates_backward(gpu, cost, *a, g);
    else
        dispatch_variant(gpu, *a, [&](auto variant) {
            using V = decltype(variant);
            launch(gpu, cost.plus(a->sample_bias ? pairs_bytes(*a) : 0),
                   backward_kernel<typename V::Element, V::TILES>, V::grid(*a), for_kernel(*a), g);
        });
    if (sums.data) finish_sums<1>(gpu, sums, AddToGradients<1>{{a->dqkv_sums}});
    if (g.dpairs) sum_samples(gpu, pairs_of(*a, g.dpairs), dpair_bias);
    const SplitLinear *layer = a->bias_layer;
    if (layer && dsample_bias.data)
        be->kernels.linear.backward(be, &layer->matmul, dsample_bias.data,
                                    fused ? Grad{} : layer->dx, layer->dweight, nullptr);
}

} // namespace

void install_attention(Kernels &kernels) {
    kernels.attention_needs = needs;
    kernels.attention = forward;
    kernels.attention_backward = backward;
}
