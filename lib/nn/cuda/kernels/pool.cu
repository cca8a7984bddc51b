/* pool.cu: maximum and mean pooling. Backward gathers, as windows may overlap. */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

struct Place {
    size_t sample;
    int y, x;
};

DEVICE Place place_of(Tensor t, unsigned row) {
    return {row / (t.h * t.w), int(row / t.w % t.h), int(row % t.w)};
}
DEVICE size_t row_of(Tensor t, size_t sample, int y, int x) { return (sample * t.h + y) * t.w + x; }

/* The part of an output's window that lies on the input. */
struct Window {
    int top, bottom, left, right;

    DEVICE Window(const PoolArgs &a, int out_y, int out_x)
        : top(max(out_y * a.stride - a.padding, 0)),
          bottom(min(out_y * a.stride - a.padding + a.window_h, a.x.h)),
          left(max(out_x * a.stride - a.padding, 0)),
          right(min(out_x * a.stride - a.padding + a.window_w, a.x.w)) {}
};

DEVICE float mean_share(const PoolArgs &a) { return 1.0f / float(a.window_h * a.window_w); }

template <typename A> struct Maxima {
    typename A::Values value;
    int position[A::SIZE];
};

/* The first largest of each channel, where a NaN beats any number. */
template <typename A>
DEVICE Maxima<A> find_maxima(Sweep sweep, const PoolArgs &a, size_t sample, Window window) {
    Maxima<A> best = {A::load(a.x.data, sweep.pack(row_of(a.x, sample, window.top, window.left))),
                      {}};
    for (int i = 0; i < A::SIZE; i++) best.position[i] = window.top * a.x.w + window.left;
    for (int y = window.top; y < window.bottom; y++)
        for (int x = window.left; x < window.right; x++) {
            const auto value = A::load(a.x.data, sweep.pack(row_of(a.x, sample, y, x)));
            for (int i = 0; i < A::SIZE; i++)
                if (value[i] > best.value[i] || isnan(value[i])) {
                    best.value[i] = value[i];
                    best.position[i] = y * a.x.w + x;
                }
        }
    return best;
}

template <typename A>
DEVICE typename A::Values find_mean(Sweep sweep, const PoolArgs &a, size_t sample, Window window) {
    typename A::Values sum = {};
    for (int y = window.top; y < window.bottom; y++)
        for (int x = window.left; x < window.right; x++)
            sum += A::load(a.x.data, sweep.pack(row_of(a.x, sample, y, x)));
    return sum * mean_share(a);
}

template <typename A> __global__ void pool_kernel(Sweep sweep, PoolArgs a) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const Place out = place_of(a.y, row);
        const Window window(a, out.y, out.x);
        A::store(a.y.data, sweep.pack(row),
                 a.maximum ? find_maxima<A>(sweep, a, out.sample, window).value
                           : find_mean<A>(sweep, a, out.sample, window));
    }
}

/* A global mean has too few outputs to fill the GPU with a thread each. */
template <typename A> __global__ void global_mean_kernel(Sweep sweep, PoolArgs a) {
    const size_t sample = blockIdx.x, positions = size_t(a.x.h) * a.x.w;
    typename A::Values sum = {};
    for (size_t position = threadIdx.y; position < positions && sweep.has_column();
         position += blockDim.y)
        sum += A::load(a.x.data, sweep.pack(sample * positions + position));
    sum_down_block(sum.lane);
    if (threadIdx.y == 0 && sweep.has_column())
        A::store(a.y.data, sweep.pack(sample), sum * mean_share(a));
}

void forward(Backend *be, const PoolArgs *a) {
    Gpu &gpu = gpu_of(be);
    const Cost cost = {"pool", double(tensor_bytes(a->x) + tensor_bytes(a->y)),
                       double(tensor_count(a->y)) * a->window_h * a->window_w};
    const bool global_mean =
        !a->maximum && a->padding == 0 && a->window_h == a->x.h && a->window_w == a->x.w;
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->y);
        if (global_mean)
            launch(gpu, cost, global_mean_kernel<A>, sample_grid<A>(gpu, sweep, a->x.n), sweep, *a);
        else
            launch(gpu, cost, pool_kernel<A>, sweep_grid(gpu, sweep), sweep, *a);
    });
}

/* The first output, along one axis, whose window reaches input coordinate `at`. */
DEVICE int first_covering(const PoolArgs &a, int at, int window) {
    return max(at + a.padding - window + a.stride, 0) / a.stride;
}
DEVICE int last_covering(const PoolArgs &a, int at, int outputs) {
    return min((at + a.padding) / a.stride, outputs - 1);
}

template <typename A>
DEVICE typename A::Values share_of_gradient(Sweep sweep, const PoolArgs &a, const void *dy,
                                            Place in, int y, int x) {
    auto gradient = A::load(dy, sweep.pack(row_of(a.y, in.sample, y, x)));
    if (!a.maximum) return gradient * mean_share(a);
    const Maxima<A> best = find_maxima<A>(sweep, a, in.sample, Window(a, y, x));
    for (int i = 0; i < A::SIZE; i++)
        if (best.position[i] != in.y * a.x.w + in.x) gradient[i] = 0;
    return gradient;
}

template <typename A>
__global__ void backward_kernel(Sweep sweep, PoolArgs a, const void *dy, Grad dx) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const Place in = place_of(a.x, row);
        typename A::Values sum = {};
        for (int y = first_covering(a, in.y, a.window_h); y <= last_covering(a, in.y, a.y.h); y++)
            for (int x = first_covering(a, in.x, a.window_w); x <= last_covering(a, in.x, a.y.w);
                 x++)
                sum += share_of_gradient<A>(sweep, a, dy, in, y, x);
        A::write(dx, sweep.pack(row), sum);
    }
}

void backward(Backend *be, const PoolArgs *a, const void *dy, Grad dx) {
    Gpu &gpu = gpu_of(be);
    Cost cost = streaming_cost("pool backward", a->x, a->maximum + passes_to_write(dx), 1);
    cost.bytes += double(tensor_bytes(a->y));
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, cost, backward_kernel<A>, sweep_grid(gpu, sweep), sweep, *a, dy, dx);
    });
}

} // namespace

void install_pool(Kernels &kernels) {
    kernels.pool = forward;
    kernels.pool_backward = backward;
}
