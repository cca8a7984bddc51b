/* conv.cu: convolutions as batched matmuls.
 *
 * im2col copies the input kernel^2 times. Here only the vertical taps are copied, into strips
 * [n, output rank, padded file, ky, c]. The window of one output position is then a contiguous run
 * of its strip, and neighbouring windows overlap, so each output file is one product of a strided
 * batch. For 3x3 on a board the strips are 3.75 times the input, not 9. Channels are padded to
 * whole packs, which also keeps the tensor cores in use.
 *
 * The input's gradient is the same computation on dy, with the taps reversed and the stride turned
 * into gaps. */
#include "nn/cuda/blas.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

struct Strips {
    Tensor source;
    int out_h, out_w; /* Of the matmul's result. */
    int kernel, stride, padding;
    int gap;      /* The source's positions lie this far apart, with zeros between. */
    int channels; /* Padded. */
    int files;    /* Padded. */

    size_t count() const { return size_t(source.n) * size_t(out_h); }
    size_t length() const { return size_t(files) * size_t(kernel) * size_t(channels); }
    size_t window() const { return size_t(kernel) * size_t(kernel) * size_t(channels); }
    size_t bytes() const { return round_up(count() * length() * type_bytes(source.type), 256); }
    /* For each output file, [count, window]. */
    Matrix windows(const void *memory) const {
        return {memory, source.type, length(), size_t(stride) * size_t(kernel) * size_t(channels)};
    }
};

Strips make_strips(Tensor source, Tensor result, int kernel, int stride, int padding, int gap) {
    const int channels = int(round_up(size_t(source.c), 16 / type_bytes(source.type)));
    return {source, result.h, result.w,
            kernel, stride,   padding,
            gap,    channels, (result.w - 1) * stride + kernel};
}

Strips strips_of_x(const MatmulArgs &a) {
    return make_strips(a.x, a.y, a.kernel, a.stride, a.padding, 1);
}

Strips strips_of_dy(const MatmulArgs &a, void *dy) {
    Tensor gradient = a.y;
    gradient.data = dy;
    return make_strips(gradient, a.x, a.kernel, 1, a.kernel - 1 - a.padding, a.stride);
}

/* For each file of t, the matrix [n * h, c] of its positions. */
Matrix by_file(Tensor t, const void *data) {
    return {data, t.type, size_t(t.w) * size_t(t.c), size_t(t.c)};
}

/* The source's rank or file at a padded coordinate, or -1 in the padding or a gap. */
DEVICE int source_coordinate(const Strips &strips, int padded, int size) {
    int at = padded - strips.padding;
    if (at < 0) return -1;
    if (strips.gap > 1) {
        if (at % strips.gap != 0) return -1;
        at /= strips.gap;
    }
    return at < size ? at : -1;
}

/* A row of the sweep is one file of one strip. */
template <typename A> __global__ void strips_kernel(Sweep sweep, Strips strips, void *memory) {
    const Tensor source = strips.source;
    const unsigned source_columns = unsigned(source.c) / A::SIZE;
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const unsigned strip = row / strips.files, sample = strip / strips.out_h;
        const int top = int(strip % strips.out_h) * strips.stride;
        const int x = source_coordinate(strips, int(row % strips.files), source.w);
        for (int ky = 0; ky < strips.kernel; ky++) {
            const int y = source_coordinate(strips, top + ky, source.h);
            const bool inside = x >= 0 && y >= 0 && sweep.column() < source_columns;
            const size_t position = (size_t{sample} * source.h + y) * source.w + x;
            A::store(memory, sweep.pack(size_t{row} * strips.kernel + ky),
                     A::load_or_zero(inside ? source.data : nullptr,
                                     position * source_columns + sweep.column()));
        }
    }
}

void fill_strips(Gpu &gpu, const Strips &strips, void *memory) {
    dispatch(strips.source.type, size_t(strips.source.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep =
            make_sweep<A>(gpu, strips.count() * size_t(strips.files), size_t(strips.channels));
        const Cost cost = {"conv strips", double(tensor_bytes(strips.source) + strips.bytes()), 0};
        launch(gpu, cost, strips_kernel<A>, sweep_grid(gpu, sweep), sweep, strips, memory);
    });
}

/* Weights, or their gradients, in the order that the windows need. Against strips of x that is
 * [out, kx, ky, padded in]; against strips of dy it is [kx reversed, ky reversed, padded out, in].
 */
struct WeightOrder {
    bool reversed;
    unsigned kernel, in, out, padded;

    size_t rows() const { return size_t{kernel} * kernel * (reversed ? padded : out); }
    size_t width() const { return reversed ? in : padded; }
    size_t count() const { return rows() * width(); }

    /* Finds the pack of [out, ky, kx, in] that goes at this place, unless the place is padding. */
    template <typename A> DEVICE bool locate(unsigned row, unsigned column, size_t *pack) const {
        const unsigned taps = kernel * kernel;
        const unsigned output = reversed ? row % padded : row / taps;
        const unsigned tap = reversed ? taps - 1 - row / padded : row % taps;
        *pack = (size_t{output} * taps + tap % kernel * kernel + tap / kernel) * (in / A::SIZE) +
                column;
        return output < out && column < in / A::SIZE;
    }
};

WeightOrder weight_order(const MatmulArgs &a, bool reversed) {
    const int padded = reversed ? strips_of_dy(a, nullptr).channels : strips_of_x(a).channels;
    return {reversed, unsigned(a.kernel), unsigned(a.x.c), unsigned(a.y.c), unsigned(padded)};
}

template <typename A>
__global__ void order_weights_kernel(Sweep sweep, WeightOrder order, const void *weight,
                                     void *out) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        size_t pack;
        const bool real = order.locate<A>(row, sweep.column(), &pack);
        A::store(out, sweep.pack(row), A::load_or_zero(real ? weight : nullptr, pack));
    }
}

template <typename A>
__global__ void gather_gradient_kernel(Sweep sweep, WeightOrder order, const float *parts,
                                       int files, float *dweight) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        size_t pack;
        if (!order.locate<A>(row, sweep.column(), &pack)) continue;
        auto sum = A::load(dweight, pack);
        for (size_t file = 0; file < size_t(files); file++)
            sum += A::load(parts, sweep.pack(file * sweep.rows + row));
        A::store(dweight, pack, sum);
    }
}

/* The node's state holds the weights in forward order, then in training the reversed ones. */
size_t ordered_bytes(const MatmulArgs &a, bool reversed) {
    return round_up(weight_order(a, reversed).count() * type_bytes(a.x.type), 256);
}

void *ordered_weights(const MatmulArgs &a, bool reversed) {
    return static_cast<char *>(a.workspace.state) + (reversed ? ordered_bytes(a, false) : 0);
}

/* The scratch holds strips, then the weights' gradient from each file. */
size_t backward_scratch_bytes(const Strips &strips, const WeightOrder &order) {
    return strips.bytes() + size_t(strips.out_w) * order.count() * sizeof(float);
}

WorkspaceSize needs(Backend *, const MatmulArgs *a) {
    if (!a->workspace.training) return {ordered_bytes(*a, false), strips_of_x(*a).bytes()};
    return {ordered_bytes(*a, false) + ordered_bytes(*a, true),
            std::max(backward_scratch_bytes(strips_of_x(*a), weight_order(*a, false)),
                     backward_scratch_bytes(strips_of_dy(*a, nullptr), weight_order(*a, true)))};
}

void order_weights(Gpu &gpu, const MatmulArgs &a, bool reversed) {
    const WeightOrder order = weight_order(a, reversed);
    dispatch(a.x.type, order.in, [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = make_sweep<A>(gpu, order.rows(), order.width());
        launch(gpu, {"conv weights", 2.0 * double(ordered_bytes(a, reversed)), 0},
               order_weights_kernel<A>, sweep_grid(gpu, sweep), sweep, order, a.weight_cast,
               ordered_weights(a, reversed));
    });
}

void prepare(Backend *be, const MatmulArgs *a) {
    Gpu &gpu = gpu_of(be);
    order_weights(gpu, *a, false);
    if (a->workspace.training) order_weights(gpu, *a, true);
}

void forward(Backend *be, const MatmulArgs *a) {
    Gpu &gpu = gpu_of(be);
    const Strips strips = strips_of_x(*a);
    const Matrix weight = {ordered_weights(*a, false), a->x.type, strips.window()};
    fill_strips(gpu, strips, a->workspace.scratch);
    blas_multiply(gpu, "conv",
                  {by_file(a->y, a->y.data), strips.windows(a->workspace.scratch),
                   transposed(weight), strips.count(), size_t(a->y.c), strips.window(), false,
                   size_t(strips.out_w)});
    bias_forward(gpu, a->y, a->bias, a->epilogue);
}

/* `strips` are in the scratch already, and `other` is whichever of x and dy they were not made
 * from. */
void add_weight_gradient(Gpu &gpu, const MatmulArgs &a, const Strips &strips, bool reversed,
                         Matrix other, float *dweight) {
    const WeightOrder order = weight_order(a, reversed);
    float *parts = static_cast<float *>(a.workspace.scratch) + strips.bytes() / sizeof(float);
    const Matrix windows = strips.windows(a.workspace.scratch);
    const size_t rows = reversed ? strips.window() : order.out, columns = order.count() / rows;
    blas_multiply(gpu, "conv dweight",
                  {{parts, TYPE_F32, columns, order.count()},
                   transposed(reversed ? windows : other),
                   reversed ? other : windows,
                   rows,
                   columns,
                   strips.count(),
                   false,
                   size_t(strips.out_w)});
    dispatch(TYPE_F32, order.in, [&](auto access) {
        using A = typename decltype(access)::Parameters;
        const Sweep sweep = make_sweep<A>(gpu, order.rows(), order.width());
        const double count = double(order.count());
        launch(
            gpu,
            {"conv dweight sum", count * (strips.out_w + 2) * sizeof(float), count * strips.out_w},
            gather_gradient_kernel<A>, sweep_grid(gpu, sweep), sweep, order, parts, strips.out_w,
            dweight);
    });
}

void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight, float *dbias) {
    Gpu &gpu = gpu_of(be);
    bias_backward(gpu, a->y, a->epilogue, dy, dbias);
    if (dx.data) {
        const Strips strips = strips_of_dy(*a, dy);
        const Matrix weight = {ordered_weights(*a, true), a->x.type, size_t(a->x.c)};
        fill_strips(gpu, strips, a->workspace.scratch);
        blas_multiply(gpu, "conv dx",
                      {by_file(a->x, dx.data), strips.windows(a->workspace.scratch), weight,
                       strips.count(), size_t(a->x.c), strips.window(), dx.accumulate,
                       size_t(strips.out_w)});
        /* These strips serve the weights too, unless a stride has filled them with gaps. */
        if (dweight && a->stride == 1)
            return add_weight_gradient(gpu, *a, strips, true, by_file(a->x, a->x.data), dweight);
    }
    if (!dweight) return;
    const Strips strips = strips_of_x(*a);
    fill_strips(gpu, strips, a->workspace.scratch);
    add_weight_gradient(gpu, *a, strips, false, by_file(a->y, dy), dweight);
}

} // namespace

void install_conv(Kernels &kernels) { kernels.conv = {needs, prepare, forward, backward}; }
