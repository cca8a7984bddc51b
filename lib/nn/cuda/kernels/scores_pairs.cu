/* scores_pairs.cu: a block has a sample. With G[p, q] the gradient of the pair (p, q), the first
 * halves of dx are G by the second halves of x, and the second halves G^T by the first. */
#include "nn/cuda/kernels/scores_pairs.h"

#include "nn/cuda/kernels/candidates.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

namespace {

using A = Access<Bf16, PACK_SIZE<Bf16>>;

constexpr int SQUARES = 64, THREADS = SQUARES / TILE * WARP_SIZE, MAX_CHANNELS = 256;
constexpr int PAIR_STRIDE = SQUARES + A::SIZE;

constexpr size_t shared_bytes(int channels) {
    return SQUARES * size_t(PAIR_STRIDE + 2 * (channels + A::SIZE)) * sizeof(Bf16);
}

struct Sample {
    Bf16 *pairs, *x, *dx;
    int channels, stride, width;

    DEVICE explicit Sample(const ScoresArgs &a)
        : pairs(shared_memory<Bf16>()), x(pairs + SQUARES * PAIR_STRIDE), channels(a.x.c),
          stride(channels + A::SIZE), width(a.pair_width) {
        dx = x + SQUARES * stride;
    }

    /* Calls visit(offset in x or dx here, pack of the whole tensor). */
    template <typename Visit> DEVICE void for_packs(Visit visit) const {
        const int columns = channels / A::SIZE;
        for (int i = int(threadIdx.x); i < SQUARES * columns; i += THREADS)
            visit(i / columns * stride + i % columns * A::SIZE,
                  size_t{blockIdx.x} * SQUARES * columns + i);
    }

    /* Multiplies x's channels from `source` into dx's from `target`. A half need not start on a
     * tile, so this covers it with whole tiles and keeps what lies inside. */
    template <bool TRANSPOSED> DEVICE void mix(int source, int target, float scale) const {
        const int first_square = warp_index() * TILE;
        for (int first = source / TILE * TILE; first < source + width; first += TILE) {
            Band<1> tile = {};
            add_product(tile, Operand<Bf16, TRANSPOSED>{pairs, PAIR_STRIDE}.from_row(first_square),
                        Operand<Bf16, true>{x, stride}.from_row(first), SQUARES);
#pragma unroll
            for (int i = 0; i < tile.COUNT; i++) {
                const int offset = first + tile.column(i) - source;
                if (offset >= 0 && offset < width)
                    assign(dx[(first_square + tile.row(i)) * stride + target + offset],
                           scale * tile[i]);
            }
        }
    }
};

DEVICE void add_to(Bf16 &element, float value) { assign(element, to_float(element) + value); }

/* Candidates share pairs and elements, so a thread adds only what falls on its own square. */
__global__ void backward_kernel(ScoresArgs a, const float *all_dy, Grad dx) {
    const Sample s(a);
    const Candidates candidates(a.candidates, blockIdx.x);
    const float *dy = all_dy + size_t{blockIdx.x} * candidates.capacity;
    const int square = int(threadIdx.x), count = square < SQUARES ? candidates.count : 0;
    s.for_packs([&](int offset, size_t pack) {
        copy_async(s.x + offset, static_cast<const Bf16 *>(a.x.data) + pack * A::SIZE);
        A::store(s.dx + offset, 0, {});
    });
    for (int i = 0; square < SQUARES && i < SQUARES / A::SIZE; i++)
        A::store(s.pairs + square * PAIR_STRIDE, size_t(i), {});
    for (int k = 0; k < count; k++)
        if (candidates[k][0] == square && candidates[k][1] >= 0 && candidates[k][1] < SQUARES)
            add_to(s.pairs[square * PAIR_STRIDE + candidates[k][1]], dy[k]);
    wait_for_copies();
    __syncthreads();
    s.mix<false>(s.width, 0, a.pair_scale);
    s.mix<true>(0, s.width, a.pair_scale);
    __syncthreads();
    for (int k = 0; k < count; k++)
        for (int term = 2; term < candidates.per_candidate; term++) {
            const int channel = candidates[k][term] - square * s.channels;
            if (channel >= 0 && channel < s.channels)
                add_to(s.dx[square * s.stride + channel], dy[k]);
        }
    __syncthreads();
    s.for_packs([&](int offset, size_t pack) { A::write(dx, pack, A::load(s.dx + offset, 0)); });
}

} // namespace

bool scores_pairs_fit(Backend *be, const ScoresArgs &a) {
    static_assert(shared_bytes(MAX_CHANNELS) <= MAX_SHARED_BYTES_WITH_BF16);
    return a.x.type == TYPE_BF16 && a.pair_width > 0 && tensor_positions(a.x) == SQUARES &&
           a.x.c % TILE == 0 && a.x.c <= MAX_CHANNELS && backend_may_fuse(be, FUSED_SCORES);
}

void scores_pairs_backward(Gpu &gpu, const Cost &cost, const ScoresArgs &a, const float *dy,
                           Grad dx) {
    launch(gpu, cost, backward_kernel, {unsigned(a.x.n), THREADS, shared_bytes(a.x.c)}, a, dy, dx);
}
