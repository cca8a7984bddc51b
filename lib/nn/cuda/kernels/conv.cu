/* conv.cu: convolutions as batched matmuls.
 *
 * im2col copies the input kernel^2 times. Here only the vertical taps are copied, into strips
 * [n, output rank, padded file, ky, c]. The window of one output position is then a contiguous run
 * of its strip, and neighbouring windows overlap, so each output file is one product of a strided
 * batch. A strip ends in the padding that the next one starts with, so for 3x3 on a board the
 * strips are 3.4 times the input, not 9. Channels are padded to whole packs, which also keeps the
 * tensor cores in use.
 *
 * The input's gradient is the same computation on dy, with the taps reversed and the stride turned
 * into gaps. Where a batch norm makes the source, it writes the strips itself. */
#include "nn/cuda/blas.h"
#include "nn/cuda/kernels/batchnorm.cuh"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/conv_narrow.h"
#include "nn/cuda/kernels/conv_weights.cuh"
#include "nn/cuda/kernels/install.h"

namespace {

struct Strips {
    Tensor source;
    int out_h, out_w; /* Of the matmul's result. */
    int kernel, stride, padding;
    int gap;      /* The source's positions lie this far apart, with zeros between. */
    int channels; /* Padded. */
    int files;    /* Padded, and without those that belong to the next strip. */
    int overlap;  /* How many those are. */

    size_t count() const { return size_t(source.n) * size_t(out_h); }
    size_t length() const { return size_t(files) * size_t(kernel) * size_t(channels); }
    size_t window() const { return size_t(kernel) * size_t(kernel) * size_t(channels); }
    size_t all_files() const { return count() * size_t(files) + size_t(overlap); }
    size_t used_bytes() const {
        return all_files() * size_t(kernel * channels) * type_bytes(source.type);
    }
    size_t bytes() const { return round_up(used_bytes(), 256); }
    /* For each output file, [count, window]. */
    Matrix windows(const void *memory) const {
        return {memory, source.type, length(), size_t(stride) * size_t(kernel) * size_t(channels)};
    }
};

Strips make_strips(Tensor source, Tensor result, int kernel, int stride, int padding, int gap) {
    const int channels = int(round_up(size_t(source.c), 16 / type_bytes(source.type)));
    const int files = (result.w - 1) * stride + kernel,
              trailing = files - padding - (source.w - 1) * gap - 1;
    /* cuBLAS wants a whole window between the starts of two strips. */
    const int overlap = std::max(std::min({padding, trailing, files - kernel}), 0);
    return {source,  result.h, result.w, kernel,          stride,
            padding, gap,      channels, files - overlap, overlap};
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
        const Sweep sweep = make_sweep<A>(gpu, strips.all_files(), size_t(strips.channels));
        const Cost cost = {"conv strips", double(tensor_bytes(strips.source) + strips.used_bytes()),
                           0};
        launch(gpu, cost, strips_kernel<A>, sweep_grid(gpu, sweep), sweep, strips, memory);
    });
}

/* For 3x3 with padding 1. A row of the sweep is a position of the source, which is worked out once
 * and goes to three strips. One at an edge also writes the zeros beyond it. */
template <typename A, typename Source>
__global__ void norm_strips_kernel(Sweep sweep, SplitNorm s, void *memory) {
    const Source source(s, sweep.column());
    const unsigned h = unsigned(s.norm.x.h), w = unsigned(s.norm.x.w);
    const auto put = [&](size_t strip, unsigned file, unsigned ky,
                         const typename A::Values &values) {
        A::store(memory, sweep.pack((strip * (w + 1) + file) * 3 + ky), values);
    };
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const unsigned strip = row / w, file = row % w + 1, rank = strip % h;
        const auto values = source(row);
        source.keep(row, values);
        put(strip, file, 1, values);
        rank > 0 ? put(strip - 1, file, 2, values) : put(strip, file, 0, {});
        rank + 1 < h ? put(strip + 1, file, 0, values) : put(strip, file, 2, {});
        for (unsigned ky = 0; ky < 3 && file == 1; ky++) put(strip, 0, ky, {});
        for (unsigned ky = 0; ky < 3 && row + 1 == sweep.rows; ky++) put(strip + 1, 0, ky, {});
    }
}

bool norm_fills(const Strips &strips) {
    return strips.kernel == 3 && strips.padding == 1 && strips.stride == 1 && strips.gap == 1 &&
           strips.overlap == 1 && strips.channels == strips.source.c;
}

template <template <typename> class Source>
void fill_strips_from(Gpu &gpu, const char *name, double source_bytes, const SplitNorm &s,
                      const Strips &strips, void *memory) {
    const Cost cost =
        streaming_cost(name, s.norm.x, 0, 6).plus(source_bytes + double(strips.used_bytes()));
    dispatch_packs(s.norm.x.type, [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, s.norm.x);
        launch(gpu, cost, norm_strips_kernel<A, Source<A>>, sweep_grid(gpu, sweep), sweep, s,
               memory);
    });
}

WeightOrder weight_order(const MatmulArgs &a, bool reversed) {
    const int padded = reversed ? strips_of_dy(a, nullptr).channels : strips_of_x(a).channels;
    return {reversed, unsigned(a.kernel), unsigned(a.x.c), unsigned(a.y.c), unsigned(padded)};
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

WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    if (conv_narrow_fits(be, *a)) return {0, 0};
    if (!a->workspace.training) return {ordered_bytes(*a, false), strips_of_x(*a).bytes()};
    return {ordered_bytes(*a, false) + ordered_bytes(*a, true),
            std::max(backward_scratch_bytes(strips_of_x(*a), weight_order(*a, false)),
                     backward_scratch_bytes(strips_of_dy(*a, nullptr), weight_order(*a, true)))};
}

void prepare(Backend *be, const MatmulArgs *a) {
    if (conv_narrow_fits(be, *a)) return;
    for (const bool reversed : {false, true})
        if (!reversed || a->workspace.training)
            reorder_later(gpu_of(be), {weight_order(*a, reversed), a->weight_cast,
                                       ordered_weights(*a, reversed)});
}

void fill_strips_of_x(Gpu &gpu, const MatmulArgs &a, const Strips &strips) {
    const SplitNorm *norm = a.norm_before;
    if (norm && norm_fills(strips))
        return fill_strips_from<NormResult>(gpu, "batchnorm into strips", norm_result_bytes(*norm),
                                            *norm, strips, a.workspace.scratch);
    if (norm) norm_apply(gpu, *norm);
    fill_strips(gpu, strips, a.workspace.scratch);
}

void forward(Backend *be, const MatmulArgs *a) {
    Gpu &gpu = gpu_of(be);
    if (conv_narrow_fits(be, *a)) return conv_narrow_forward(gpu, *a);
    const Strips strips = strips_of_x(*a);
    const Matrix weight = {ordered_weights(*a, false), a->x.type, strips.window()};
    fill_strips_of_x(gpu, *a, strips);
    blas_multiply(gpu, "conv",
                  {by_file(a->y, a->y.data), strips.windows(a->workspace.scratch),
                   transposed(weight), strips.count(), size_t(a->y.c), strips.window(), false,
                   size_t(strips.out_w)});
    bias_forward(gpu, a->y, a->bias, a->epilogue);
    if (a->norm_after) norm_statistics(gpu, *a->norm_after);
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
        using A = Access<float, std::min(decltype(access)::SIZE, PACK_SIZE<float>)>;
        const Sweep sweep = make_sweep<A>(gpu, order.rows(), order.width());
        const double count = double(order.count());
        launch(
            gpu,
            {"conv dweight sum", count * (strips.out_w + 2) * sizeof(float), count * strips.out_w},
            gather_gradient_kernel<A>, sweep_grid(gpu, sweep), sweep, order, parts, strips.out_w,
            dweight);
    });
}

void multiply_backward(Gpu &gpu, const MatmulArgs &a, void *dy, Grad dx, float *dweight) {
    const SplitNorm *norm = a.norm_after;
    const Strips of_dy = strips_of_dy(a, dy), of_x = strips_of_x(a);
    if (norm && dx.data && norm_fills(of_dy)) {
        fill_strips_from<NormGradient>(gpu, "batchnorm dx into strips", norm_gradient_bytes(*norm),
                                       *norm, of_dy, a.workspace.scratch);
    } else {
        if (norm) norm_gradient(gpu, *norm, {dy, false});
        if (dx.data) fill_strips(gpu, of_dy, a.workspace.scratch);
    }
    if (dx.data) {
        const Matrix weight = {ordered_weights(a, true), a.x.type, size_t(a.x.c)};
        blas_multiply(gpu, "conv dx",
                      {by_file(a.x, dx.data), of_dy.windows(a.workspace.scratch), weight,
                       of_dy.count(), size_t(a.x.c), of_dy.window(), dx.accumulate,
                       size_t(of_dy.out_w)});
        /* These strips serve the weights too, unless a stride has filled them with gaps. */
        if (dweight && a.stride == 1)
            return add_weight_gradient(gpu, a, of_dy, true, by_file(a.x, a.x.data), dweight);
    }
    if (!dweight) return;
    fill_strips(gpu, of_x, a.workspace.scratch);
    add_weight_gradient(gpu, a, of_x, false, by_file(a.y, dy), dweight);
}

void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight, float *dbias) {
    Gpu &gpu = gpu_of(be);
    bias_backward(gpu, a->y, a->epilogue, dy, dbias);
    if (a->norm_after) norm_finish_gated(gpu, *a->norm_after);
    if (conv_narrow_fits(be, *a)) return conv_narrow_backward(gpu, *a, dy, dx, dweight);
    multiply_backward(gpu, *a, dy, dx, dweight);
    if (a->norm_before) norm_sums(gpu, *a->norm_before);
}

} // namespace

void install_conv(Kernels &kernels) {
    kernels.conv = {needs, prepare, forward, backward};
    kernels.finish_preparing = [](Backend *be) { reorder_now(gpu_of(be)); };
}
