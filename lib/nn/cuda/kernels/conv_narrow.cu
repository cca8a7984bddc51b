/* conv_narrow.cu: a block holds two boards and all the weights in shared memory. The boards lie in
 * a border of zeros, so a tap is only an offset, and nothing is copied for it. The norm on one side
 * is applied as the boards are loaded, and the other is summed as they are stored.
 *
 * Outside the products, a thread has a pack of channels (threadIdx.x) of every 32nd square. */
#include "nn/cuda/kernels/conv_narrow.h"

#include "nn/cuda/kernels/batchnorm.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

namespace {

using A = Access<Bf16, PACK_SIZE<Bf16>>;

constexpr int SIDE = 8, SQUARES = SIDE * SIDE, TAPS = 9, MAX_CHANNELS = 64;
constexpr int BOARDS = 2, ROWS = BOARDS * SQUARES;
constexpr int ACROSS = MAX_CHANNELS / A::SIZE, DOWN = BLOCK_THREADS / ACROSS, ROUNDS = ROWS / DOWN;

/* Neighbouring ranks share a border square, and the boards a border rank, which brings the whole
 * within the 99 KB that every card with bf16 grants. A pack of padding spreads rows over banks. */
struct Boards {
    static constexpr int PITCH = SIDE + 1, STRIDE = MAX_CHANNELS + A::SIZE;
    static constexpr int PLACES = (BOARDS * PITCH + 1) * PITCH + 1;
    Bf16 elements[PLACES * STRIDE];

    /* Rows count the squares of both boards. */
    DEVICE Bf16 *at(int row, int channel) {
        const int rank = row / SIDE + row / SQUARES + 1;
        return elements + (rank * PITCH + row % SIDE + 1) * STRIDE + channel;
    }
    DEVICE Bf16 *own_pack(int round) { return at(own_row(round), int(threadIdx.x) * A::SIZE); }
    static DEVICE int own_row(int round) { return round * DOWN + int(threadIdx.y); }

    /* The squares from `row` to the end of its board, each as one tap sees it. */
    template <bool TRANSPOSED>
    DEVICE Operand<Bf16, TRANSPOSED, PITCH> through_tap(int tap, int row, int channel) {
        return {at(row, channel) + ((tap / 3 - 1) * PITCH + tap % 3 - 1) * STRIDE, STRIDE};
    }

    DEVICE void clear_border() {
        for (int place = int(threadIdx.y); place < PLACES; place += DOWN)
            if (place % PITCH == 0 || place / PITCH % PITCH == 0)
                A::store(elements + place * STRIDE, threadIdx.x, {});
    }
};

/* A tensor's rows as they are. */
struct Stored {
    const void *data;
    unsigned column, columns;

    DEVICE A::Values operator()(unsigned row) const {
        return A::load(data, size_t{row} * columns + column);
    }
    DEVICE void keep(unsigned, const A::Values &) const {}
};

/* All loads come before any store, so that they wait for memory together. */
template <typename Source>
DEVICE void load_boards(Boards &boards, const Source &source, unsigned first_row, unsigned rows) {
    A::Values values[ROUNDS] = {};
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
        values[i] = source(min(first_row + unsigned(Boards::own_row(i)), rows - 1));
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        const unsigned row = first_row + unsigned(Boards::own_row(i));
        A::store(boards.own_pack(i), 0, values[i]);
        if (row < rows) source.keep(row, values[i]);
    }
}

/* What both directions share: `depth` channels go in, and `width` come out. */
struct Convolution {
    const Bf16 *weight;
    const void *source; /* Unless the loaded norm makes it. */
    SplitNorm loaded;   /* Both have no x where they are absent. */
    SplitNorm summed;
    Partials<2> partials;
    unsigned rows;
    int depth, width;

    DEVICE Sweep results() const { return {rows, unsigned(width / A::SIZE)}; }
};

struct Shared {
    static constexpr int STRIDE = TAPS * MAX_CHANNELS + A::SIZE;
    Bf16 weights[MAX_CHANNELS * STRIDE]; /* [out, tap, in] */
    Boards boards;

    DEVICE void start(const Bf16 *weight, int in, int out) {
        const int channel = int(threadIdx.x) * A::SIZE;
        for (int i = int(threadIdx.y); i < out * TAPS && channel < in; i += DOWN)
            copy_async(weights + i / TAPS * STRIDE + i % TAPS * MAX_CHANNELS + channel,
                       weight + i * in + channel);
        boards.clear_border();
    }

    /* Replaces the boards with their convolution. A warp makes 32 squares of 32 channels. The
     * input's gradient is the same product with the taps reversed and the weights transposed. */
    template <bool BACKWARD> DEVICE void convolve(int depth, int width) {
        const int row = warp_index() / 2 * 2 * TILE, channel = warp_index() % 2 * 2 * TILE;
        const int tiles = (width - channel) / TILE;
        Band<2> bands[2] = {};
        wait_for_copies();
        __syncthreads();
#pragma unroll 3
        for (int tap = 0; tap < TAPS; tap++) {
            const Operand<Bf16, BACKWARD> filters = {weights + tap * MAX_CHANNELS, STRIDE};
            add_products(bands, boards.through_tap<false>(BACKWARD ? TAPS - 1 - tap : tap, row, 0),
                         filters.from_row(channel), depth, tiles);
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 2; i++)
            store_band(bands[i],
                       [&](int r, int c) { return boards.at(row + i * TILE + r, channel + c); });
        __syncthreads();
    }
};

/* Calls finish(row, values) for this thread's part of each result. */
template <bool BACKWARD, typename Norm, typename Finish>
DEVICE void convolve_all(const Convolution &c, Finish finish) {
    Shared &shared = *shared_memory<Shared>();
    const unsigned columns = unsigned(c.depth / A::SIZE);
    shared.start(c.weight, BACKWARD ? c.width : c.depth, BACKWARD ? c.depth : c.width);
    for (unsigned first = blockIdx.x * ROWS; first < c.rows; first += gridDim.x * ROWS) {
        if (threadIdx.x < columns && c.loaded.norm.x.data)
            load_boards(shared.boards, Norm(c.loaded, threadIdx.x), first, c.rows);
        else if (threadIdx.x < columns)
            load_boards(shared.boards, Stored{c.source, threadIdx.x, columns}, first, c.rows);
        shared.convolve<BACKWARD>(c.depth, c.width);
#pragma unroll 1
        for (int i = 0; i < ROUNDS; i++) {
            const unsigned row = first + unsigned(Boards::own_row(i));
            if (row < c.rows && c.results().has_column())
                finish(row, A::load(shared.boards.own_pack(i), 0));
        }
    }
}

/* The moments are about zero. Values rounded to bf16 cannot spread so little about their mean that
 * sums in fp32 would lose the variance. */
__global__ void forward_kernel(Convolution c, Tensor y, const float *bias, Epilogue epilogue) {
    const Sweep sweep = c.results();
    A::Values sums[2] = {};
    convolve_all<false, NormResult<A>>(c, [&](unsigned row, const A::Values &values) {
        store_result<A>(y, epilogue, sweep.pack(row), values + sweep.channels<A>(bias));
        sums[0] += values;
        sums[1] += values * values;
    });
    if (c.partials.data) c.partials.store(sweep, sums);
}

__global__ void input_gradient_kernel(Convolution c, Grad dx) {
    const Sweep sweep = c.results();
    const BatchNormArgs &before = c.summed.norm;
    A::Values sums[2] = {};
    convolve_all<true, NormGradient<A>>(c, [&](unsigned row, A::Values gradient) {
        const size_t pack = sweep.pack(row);
        if (dx.accumulate) gradient += A::load(dx.data, pack);
        if (c.partials.data) {
            const NormColumn<A> norm(c.summed, threadIdx.x);
            const auto centred = norm.centred(row);
            if (before.epilogue.activation == ACT_RELU)
                gradient = gradient * slopes(ACT_RELU, slope_from_x(c.summed)
                                                           ? norm.normal(centred)
                                                           : A::load(before.y.data, pack));
            sums[0] += gradient * centred;
            sums[1] += gradient;
        }
        A::store(dx.data, pack, gradient);
    });
    if (c.partials.data) c.partials.store(sweep, sums);
}

/* Each slice of the boards costs a copy of the weights' gradient, so there are few slices, and a
 * block takes only 16 output channels (blockIdx.y). A warp has 16 input channels of 5 taps. */
struct GradientShared {
    static constexpr int STRIDE = TILE + A::SIZE, WARP_TAPS = 5;
    Boards x;
    Bf16 dy[ROWS * STRIDE];

    DEVICE void load(const Convolution &c, const Bf16 *input, unsigned first) {
        for (int i = 0; i < ROUNDS && threadIdx.x < c.results().columns; i++) {
            const size_t row = min(first + unsigned(Boards::own_row(i)), c.rows - 1);
            copy_async(x.own_pack(i), input + row * size_t(c.width) + threadIdx.x * A::SIZE);
        }
        const unsigned thread = thread_index(), row = first + thread / 2,
                       column = blockIdx.y * 2 + thread % 2;
        A::Values values = {};
        if (row < c.rows)
            values = c.loaded.norm.x.data
                         ? NormGradient<A>(c.loaded, column)(row)
                         : Stored{c.source, column, unsigned(c.depth / A::SIZE)}(row);
        A::store(dy + thread / 2 * STRIDE, thread % 2, values);
        wait_for_copies();
    }

    DEVICE void multiply(Band<1> (&bands)[WARP_TAPS], int first_tap, int channel) {
#pragma unroll 2
        for (int row = 0; row < ROWS; row += TILE) {
            unsigned a[4], b[4];
            load_tile(a, Operand<Bf16, true>{dy, STRIDE}, 0, row);
#pragma unroll
            for (int i = 0; i < WARP_TAPS; i++) {
                if (first_tap + i >= TAPS) continue;
                load_tile(b, x.through_tap<true>(first_tap + i, row, channel), 0, 0);
                multiply_tiles(bands[i], 0, a, b);
            }
        }
    }
};

__global__ void weight_gradient_kernel(Convolution c, const Bf16 *x, Partials<1> partials) {
    GradientShared &shared = *shared_memory<GradientShared>();
    const int channel = warp_index() % 4 * TILE, first_tap = warp_index() / 4 * shared.WARP_TAPS;
    Band<1> bands[GradientShared::WARP_TAPS] = {};
    shared.x.clear_border();
    for (unsigned first = blockIdx.x * ROWS; first < c.rows; first += gridDim.x * ROWS) {
        shared.load(c, x, first);
        __syncthreads();
        if (channel < c.width) shared.multiply(bands, first_tap, channel);
        __syncthreads();
    }
    float *sums = partials.data + size_t{blockIdx.x} * partials.channels;
#pragma unroll
    for (int tap = 0; tap < GradientShared::WARP_TAPS; tap++) {
        if (channel >= c.width || first_tap + tap >= TAPS) continue;
#pragma unroll
        for (int i = 0; i < Band<1>::COUNT; i++) {
            const int out = int(blockIdx.y) * TILE + Band<1>::row(i);
            sums[(out * TAPS + first_tap + tap) * c.width + channel + Band<1>::column(i)] =
                bands[tap][i];
        }
    }
}

unsigned slices_of(const MatmulArgs &a, size_t most) {
    return unsigned(std::clamp<size_t>(most, 1, divide_up(size_t(a.x.n), BOARDS)));
}

/* Two blocks a multiprocessor, where they fit, let one load while the other multiplies. */
Grid grid_of(const Gpu &gpu, const MatmulArgs &a) {
    static_assert(sizeof(Shared) <= MAX_SHARED_BYTES_WITH_BF16);
    return {slices_of(a, 2 * size_t(gpu.processors)), dim3(ACROSS, DOWN), sizeof(Shared)};
}

Convolution plan(Gpu &gpu, const MatmulArgs &a, Tensor source, int width, const SplitNorm *loaded,
                 const SplitNorm *summed) {
    Convolution c = {static_cast<const Bf16 *>(a.weight_cast), source.data};
    c.rows = unsigned(tensor_rows(source));
    c.depth = source.c;
    c.width = width;
    if (loaded) c.loaded = *loaded;
    if (!summed || summed->gate || !summed->norm.batch_statistics) return c;
    c.summed = *summed;
    c.partials = {gpu.scratch, grid_of(gpu, a).blocks.x, unsigned(width)};
    return c;
}

size_t weight_count(const MatmulArgs &a) { return size_t(a.x.c * TAPS * a.y.c); }

Cost cost_of(const char *name, const MatmulArgs &a, double bytes) {
    return {name, bytes, 2.0 * double(tensor_rows(a.x) * weight_count(a))};
}

double dy_bytes(const MatmulArgs &a) {
    return a.norm_after ? norm_gradient_bytes(*a.norm_after) : double(tensor_bytes(a.y));
}

void add_weight_gradient(Gpu &gpu, const MatmulArgs &a, const Convolution &c, float *dweight) {
    const unsigned parts = unsigned(a.y.c / TILE);
    const Partials<1> partials = {gpu.scratch, slices_of(a, size_t(gpu.processors) / parts),
                                  unsigned(weight_count(a))};
    const double bytes = double(tensor_bytes(a.x)) + dy_bytes(a) + partials.bytes();
    launch(gpu, cost_of("fused conv dweight", a, bytes), weight_gradient_kernel,
           {dim3(partials.slices, parts), dim3(ACROSS, DOWN), sizeof(GradientShared)}, c,
           static_cast<const Bf16 *>(a.x.data), partials);
    finish_sums<1>(gpu, partials, AddToGradients<1>{{dweight}});
}

void write_input_gradient(Gpu &gpu, const MatmulArgs &a, const Convolution &c, Grad dx) {
    const SplitNorm *before = a.norm_before;
    int passes = passes_to_write(dx);
    if (c.partials.data)
        passes += before->norm.epilogue.activation == ACT_RELU && !slope_from_x(*before) ? 2 : 1;
    const double bytes = double(size_t(passes) * tensor_bytes(a.x) + 2 * weight_count(a)) +
                         dy_bytes(a) + c.partials.bytes();
    launch(gpu, cost_of("fused conv dx", a, bytes), input_gradient_kernel, grid_of(gpu, a), c, dx);
    if (c.partials.data)
        norm_finish_sums(gpu, *before, c.partials);
    else if (before)
        norm_sums(gpu, *before);
}

} // namespace

bool conv_narrow_fits(Backend *be, const MatmulArgs &a) {
    const auto narrow = [](int channels) {
        return channels % TILE == 0 && channels <= MAX_CHANNELS;
    };
    return a.x.type == TYPE_BF16 && a.x.h == SIDE && a.x.w == SIDE && a.kernel == 3 &&
           a.stride == 1 && a.padding == 1 && narrow(a.x.c) && narrow(a.y.c) &&
           backend_may_fuse(be, FUSED_CONV);
}

void conv_narrow_forward(Gpu &gpu, const MatmulArgs &a) {
    const Convolution c = plan(gpu, a, a.x, a.y.c, a.norm_before, a.norm_after);
    const double bytes =
        (a.norm_before ? norm_result_bytes(*a.norm_before) : double(tensor_bytes(a.x))) +
        double(size_t(passes_to_store(a.epilogue)) * tensor_bytes(a.y) + 2 * weight_count(a)) +
        c.partials.bytes();
    launch(gpu, cost_of("fused conv", a, bytes), forward_kernel, grid_of(gpu, a), c, a.y, a.bias,
           a.epilogue);
    if (c.partials.data)
        norm_finish_statistics(gpu, *a.norm_after, c.partials);
    else if (a.norm_after)
        norm_statistics(gpu, *a.norm_after);
}

/* The weights come first, as dx may be the very memory of norm_after's dy. */
void conv_narrow_backward(Gpu &gpu, const MatmulArgs &a, const void *dy, Grad dx, float *dweight) {
    Tensor gradient = a.y;
    gradient.data = const_cast<void *>(dy);
    const Convolution c = plan(gpu, a, gradient, a.x.c, a.norm_after, a.norm_before);
    if (dweight) add_weight_gradient(gpu, a, c, dweight);
    if (dx.data) write_input_gradient(gpu, a, c, dx);
}
