/* attention_templates.cu: attention over a board whose bias is a mix of learned templates,
 * bias[head, pair] = templates[pair, t] mix[head, t]. Stored, the biases of narrow heads would be
 * as large as q and k together. A block makes those of 8 heads in shared memory with one pass over
 * the templates, and then takes the heads in turn.
 *
 * mma does not care in which order rows or terms come, so long as its operands agree. Here a lane
 * takes neighbours in memory, which lets it load its fragments with no staging. */
#include "nn/cuda/kernels/attention.cuh"

namespace {

constexpr int HEADS = 8, TOKENS = BOARD_TILES * TILE, PAIRS = TOKENS * TOKENS, MAX_TEMPLATES = TILE;
constexpr int THREADS = BOARD_TILES * WARP_SIZE;

using BoardHead = Head<Bf16, BOARD_TILES>;

struct Templates {
    const Bf16 *weight, *mix; /* [PAIRS, count] and [heads, count] */
    int count;
    unsigned heads; /* Of all samples. */

    DEVICE unsigned first_head() const { return blockIdx.x * HEADS; }
    DEVICE unsigned own_heads() const { return min(heads - first_head(), unsigned(HEADS)); }
};

/* Four neighbouring elements, as two words. */
struct alignas(8) Quad {
    unsigned low, high;
};

DEVICE Quad load_quad(const Bf16 *elements, bool present) {
    return present ? *reinterpret_cast<const Quad *>(elements) : Quad{};
}

/* Each head's bias, which going backward gives way to its gradient. */
struct Shared {
    static constexpr int ROW = TOKENS + PACK_SIZE<Bf16>, HEAD = TOKENS * ROW + PACK_SIZE<Bf16>;
    HeadMemory<Bf16, BOARD_TILES> head;
    Bf16 biases[HEADS * HEAD];
    float mix_sums[BOARD_TILES][HEADS * MAX_TEMPLATES]; /* By warp. */

    DEVICE Bf16 *at(int head_index, int pair) {
        return biases + head_index * HEAD + pair / TOKENS * ROW + pair % TOKENS;
    }
    DEVICE Rows<Bf16> rows(unsigned head_index) { return {at(int(head_index), 0), ROW, TOKENS}; }

    /* A warp makes the pairs of its own queries: 16 pairs by 8 heads at a time. */
    DEVICE void mix_biases(const Templates &t) {
        const int group = lane_index() / 4, term = lane_index() % 4 * 4;
        const Quad mix = load_quad(t.mix + size_t{t.first_head() + group} * t.count + term,
                                   term < t.count && unsigned(group) < t.own_heads());
#pragma unroll 8
        for (int i = 0; i < TOKENS; i++) {
            const int pair = (warp_index() * TOKENS + i) * TILE + 2 * group;
            const Quad even = load_quad(t.weight + pair * t.count + term, term < t.count),
                       odd = load_quad(t.weight + (pair + 1) * t.count + term, term < t.count);
            float sums[4] = {};
            multiply_matrices(sums, {even.low, odd.low, even.high, odd.high}, mix.low, mix.high);
#pragma unroll
            for (int j = 0; j < 2; j++) {
                const float both[2] = {sums[j], sums[j + 2]};
                *reinterpret_cast<unsigned *>(at(term / 2 + j, pair)) = pack_word(Bf16(), both);
            }
        }
    }

    /* Over this warp's pairs: 16 templates by 8 heads, of which a lane has two of each. */
    DEVICE void sum_mix_gradient(const Templates &t, float (&sums)[4]) {
        const int group = lane_index() / 4;
#pragma unroll 4
        for (int i = 0; i < TOKENS; i++) {
            const int pair = (warp_index() * TOKENS + i) * TILE + lane_index() % 4 * 4;
            unsigned w[4] = {};
#pragma unroll
            for (int j = 0; j < 4; j++)
                if (2 * group < t.count)
                    w[j] =
                        reinterpret_cast<const unsigned *>(t.weight + (pair + j) * t.count)[group];
            const Quad gradient = load_quad(at(group, pair), true);
            multiply_matrices(sums,
                              {(w[0] & 0xffffu) | w[1] << 16, w[0] >> 16 | (w[1] & 0xffff0000u),
                               (w[2] & 0xffffu) | w[3] << 16, w[2] >> 16 | (w[3] & 0xffff0000u)},
                              gradient.low, gradient.high);
        }
    }

    DEVICE void write_mix_gradient(const Templates &t, Grad dmix) {
        float sums[4] = {};
        sum_mix_gradient(t, sums);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int head_index = lane_index() % 4 * 2 + i % 2,
                      term = lane_index() / 4 * 2 + i / 2;
            mix_sums[warp_index()][head_index * MAX_TEMPLATES + term] = sums[i];
        }
        __syncthreads();
        const unsigned head_index = threadIdx.x / MAX_TEMPLATES, term = threadIdx.x % MAX_TEMPLATES;
        float sum = 0;
        for (const auto &warps : mix_sums) sum += warps[threadIdx.x];
        if (head_index < t.own_heads() && int(term) < t.count)
            Access<Bf16, 1>::write(dmix, size_t{t.first_head() + head_index} * t.count + term,
                                   {{sum}});
    }
};

static_assert(sizeof(Shared) <= MAX_SHARED_BYTES_WITH_BF16 && THREADS == HEADS * MAX_TEMPLATES);

/* A warp touches only its own queries' biases, so the heads' own barriers order all this too. */
__global__ void forward_kernel(AttentionArgs a, Templates t) {
    Shared &shared = *shared_memory<Shared>();
    shared.mix_biases(t);
#pragma unroll 1
    for (unsigned i = 0; i < t.own_heads(); i++)
        attend(BoardHead(a, t.first_head() + i), a, shared.rows(i));
}

__global__ void backward_kernel(AttentionArgs a, Templates t, AttentionGradients g, Grad dmix) {
    Shared &shared = *shared_memory<Shared>();
    shared.mix_biases(t);
#pragma unroll 1
    for (unsigned i = 0; i < t.own_heads(); i++)
        attend_backward(BoardHead(a, t.first_head() + i), a, shared.rows(i), g,
                        [&](const Band<BOARD_TILES> &dscores) {
                            store_band(dscores, [&](int row, int column) {
                                return shared.at(int(i),
                                                 (warp_index() * TILE + row) * TOKENS + column);
                            });
                        });
    if (dmix.data) shared.write_mix_gradient(t, dmix);
}

Templates templates_of(const AttentionArgs &a) {
    const MatmulArgs &layer = a.bias_layer->matmul;
    return {static_cast<const Bf16 *>(layer.weight_cast), static_cast<const Bf16 *>(layer.x.data),
            layer.x.c, unsigned(a.y.n * a.heads)};
}

Grid grid_of(const Templates &t) {
    return {unsigned(divide_up(t.heads, HEADS)), THREADS, sizeof(Shared)};
}

/* `passes` over the mixes, each of which goes with a product. */
Cost with_templates(const char *name, Cost cost, const Templates &t, int passes) {
    const double mixes = double(t.heads) * t.count;
    return {name, cost.bytes + (PAIRS * t.count + passes * mixes) * sizeof(Bf16),
            cost.flops + 2.0 * passes * PAIRS * mixes};
}

} // namespace

bool attention_templates_fit(Backend *be, const AttentionArgs &a) {
    if (!a.bias_layer || a.y.type != TYPE_BF16 || tensor_positions(a.y) != TOKENS) return false;
    const MatmulArgs &layer = a.bias_layer->matmul;
    return layer.y.c == PAIRS && layer.x.c % 4 == 0 && layer.x.c <= MAX_TEMPLATES &&
           backend_may_fuse(be, FUSED_ATTENTION);
}

void attention_templates(Gpu &gpu, Cost cost, const AttentionArgs &a) {
    const Templates t = templates_of(a);
    launch(gpu, with_templates("attention with templates", cost, t, 1), forward_kernel, grid_of(t),
           for_kernel(a), t);
}

void attention_templates_backward(Gpu &gpu, Cost cost, const AttentionArgs &a,
                                  const AttentionGradients &g) {
    const Templates t = templates_of(a);
    const Grad dmix = a.bias_layer->dx;
    launch(gpu,
           with_templates("attention backward with templates", cost, t, 1 + passes_to_write(dmix)),
           backward_kernel, grid_of(t), for_kernel(a), t, g, dmix);
}
