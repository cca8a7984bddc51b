/* linear_gelu.cu: a feed-forward layer's matmuls are so shallow that memory limits them, and then
 * mma.sync with the GELU on the way out can beat cuBLAS and a second pass. cuBLASLt's own GELU is
 * only approximate.
 *
 * A block makes 128 x 128 results at a time, and a warp 32 x 64 of them. The grid is a sweep's, and
 * no larger than the card holds at once, so blocks that share rows read them at the same time. */
#include "nn/cuda/kernels/linear_gelu.h"

#include "nn/cuda/kernels/activation.cuh"
#include "nn/cuda/kernels/reduce.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

namespace {

using A = Access<Bf16, PACK_SIZE<Bf16>>;

constexpr int SIDE = 128, CHUNK = 64, MAX_DEPTH = 512;
constexpr int ACROSS = SIDE / A::SIZE, DOWN = BLOCK_THREADS / ACROSS;
constexpr int NARROW = CHUNK + A::SIZE, WIDE = SIDE + A::SIZE; /* Strides that spread over banks. */

/* left[rows, depth] by the weights, which are [width, depth] or, going backward, [depth, width]. */
struct Product {
    const Bf16 *left, *weight;
    Sweep sweep;
    int depth;
};

/* Rows past the last repeat it. */
template <int ROWS, int COLUMNS>
DEVICE void fetch(Bf16 *tile, const Bf16 *matrix, size_t stride, unsigned rows) {
    constexpr unsigned PACKS = COLUMNS / A::SIZE;
#pragma unroll
    for (unsigned first = 0; first < ROWS * PACKS; first += BLOCK_THREADS) {
        const unsigned i = first + thread_index(), row = i / PACKS, column = i % PACKS * A::SIZE;
        copy_async(tile + row * (COLUMNS + A::SIZE) + column,
                   matrix + min(row, rows - 1) * stride + column);
    }
}

struct Stage {
    Bf16 left[SIDE * NARROW], right[SIDE * NARROW];

    template <bool BACKWARD> DEVICE void start(const Product &p, unsigned row, int k) {
        const size_t depth = size_t(p.depth), width = p.sweep.columns * A::SIZE,
                     column = blockIdx.y * SIDE;
        fetch<SIDE, CHUNK>(left, p.left + row * depth + k, depth, p.sweep.rows - row);
        if constexpr (BACKWARD)
            fetch<CHUNK, SIDE>(right, p.weight + size_t(k) * width + column, width, CHUNK);
        else
            fetch<SIDE, CHUNK>(right, p.weight + column * depth + k, depth, SIDE);
    }
};

/* Leaves the results from `first_row` on in shared memory, as rows of WIDE. */
template <bool BACKWARD> DEVICE void multiply(const Product &p, unsigned first_row) {
    Stage *stages = shared_memory<Stage>();
    const int row = warp_index() / 2 * 2 * TILE, column = warp_index() % 2 * 4 * TILE;
    Band<4> bands[2] = {};
    stages[0].start<BACKWARD>(p, first_row, 0);
    for (int k = 0; k < p.depth; k += CHUNK) {
        const Stage &stage = stages[k / CHUNK % 2];
        wait_for_copies();
        __syncthreads();
        if (k + CHUNK < p.depth) stages[1 - k / CHUNK % 2].start<BACKWARD>(p, first_row, k + CHUNK);
        add_products(
            bands, Operand<Bf16, false>{stage.left, NARROW}.from_row(row),
            Operand<Bf16, BACKWARD>{stage.right, BACKWARD ? WIDE : NARROW}.from_row(column), CHUNK);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2; i++)
        store_band(bands[i], [&](int r, int c) {
            return shared_memory<Bf16>() + (row + i * TILE + r) * WIDE + column + c;
        });
    __syncthreads();
}

/* Calls finish(row, values) for this thread's part of each result. */
template <bool BACKWARD, typename Finish>
DEVICE void multiply_all(const Product &p, Finish finish) {
    for (unsigned first = blockIdx.x * SIDE; first < p.sweep.rows; first += gridDim.x * SIDE) {
        multiply<BACKWARD>(p, first);
#pragma unroll 2
        for (unsigned i = 0; i < SIDE / DOWN; i++) {
            const unsigned row = i * DOWN + threadIdx.y;
            if (first + row < p.sweep.rows)
                finish(first + row, A::load(shared_memory<Bf16>() + row * WIDE, threadIdx.x));
        }
        __syncthreads();
    }
}

__global__ void forward_kernel(Product p, const float *bias, ActivationArgs a) {
    multiply_all<false>(p, [&](unsigned row, A::Values values) {
        values += p.sweep.channels<A>(bias);
        A::store(a.x.data, p.sweep.pack(row), values);
        A::store(a.y.data, p.sweep.pack(row), activation_result<true>(a, p.sweep, row, values));
    });
}

__global__ void backward_kernel(Product p, ActivationArgs a, void *dx, Partials<1> partials) {
    A::Values sums[1] = {};
    multiply_all<true>(p, [&](unsigned row, const A::Values &values) {
        const auto gradient = activation_gradient<A, true>(a, a.x.data, p.sweep.pack(row), values);
        A::store(dx, p.sweep.pack(row), gradient);
        sums[0] += gradient;
    });
    if (partials.data) partials.store(p.sweep, sums);
}

bool fits(Backend *be, const SplitActivation *s, int depth, int width) {
    return s && s->activation.kind == ACT_GELU && s->activation.x.type == TYPE_BF16 &&
           depth % CHUNK == 0 && depth <= MAX_DEPTH && width % SIDE == 0 &&
           backend_may_fuse(be, FUSED_LINEAR);
}

Product product_of(Gpu &gpu, const MatmulArgs &a, const void *left, int depth, Tensor result) {
    return {static_cast<const Bf16 *>(left), static_cast<const Bf16 *>(a.weight_cast),
            sweep_of<A>(gpu, result), depth};
}

Grid grid_of(const Gpu &gpu, Sweep sweep) {
    static_assert(2 * sizeof(Stage) <= MAX_SHARED_BYTES_WITH_BF16);
    const size_t tiles = sweep.columns / ACROSS;
    const size_t slices =
        std::clamp<size_t>(2 * size_t(gpu.processors) / tiles, 1, divide_up(sweep.rows, SIDE));
    return {dim3(unsigned(slices), unsigned(tiles)), dim3(ACROSS, DOWN), 2 * sizeof(Stage)};
}

/* Either way, one tensor is the matmul's input and two are the activation's. */
Cost cost_of(const char *name, const Product &p, const ActivationArgs &a) {
    const double depth = p.depth, weights = depth * a.x.c;
    return streaming_cost(name, a.x, 2, 2 * depth)
        .plus(sizeof(Bf16) * (p.sweep.rows * depth + weights) + double(mask_bytes(a)));
}

} // namespace

bool linear_gelu_fits(Backend *be, const MatmulArgs &a) {
    return fits(be, a.activation_after, a.x.c, a.y.c);
}

bool linear_gelu_backward_fits(Backend *be, const MatmulArgs &a) {
    return a.y.type == TYPE_BF16 && fits(be, a.activation_before, a.y.c, a.x.c);
}

void linear_gelu(Gpu &gpu, const MatmulArgs &a) {
    const ActivationArgs &gelu = a.activation_after->activation;
    const Product p = product_of(gpu, a, a.x.data, a.x.c, a.y);
    launch(gpu, cost_of("linear with gelu", p, gelu), forward_kernel, grid_of(gpu, p.sweep), p,
           a.bias, gelu);
}

void linear_gelu_backward(Gpu &gpu, const MatmulArgs &a, const void *dy) {
    const SplitActivation &s = *a.activation_before;
    const Product p = product_of(gpu, a, dy, a.y.c, a.x);
    const Grid grid = grid_of(gpu, p.sweep);
    Partials<1> partials = {};
    if (s.dbias) partials = {gpu.scratch, grid.blocks.x, unsigned(a.x.c)};
    launch(gpu, cost_of("linear dx with gelu", p, s.activation).plus(partials.bytes()),
           backward_kernel, grid, p, s.activation, s.dx, partials);
    if (s.dbias) finish_sums<1>(gpu, partials, AddToGradients<1>{{s.dbias}});
}
