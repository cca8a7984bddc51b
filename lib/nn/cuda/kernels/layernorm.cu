/* layernorm.cu: layer norm. A row belongs to blockDim.x lanes of one warp, which read it again from
 * the cache. */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

Grid row_grid(const Gpu &gpu, Sweep sweep) {
    Grid grid = sweep_grid(gpu, sweep);
    grid.blocks = unsigned(divide_up(sweep.rows, grid.threads.y));
    return grid;
}

/* Lanes past the last row stay for the shuffles, with no columns to visit. */
struct Row {
    unsigned index, columns;
    size_t first_pack;
    float share; /* Of one element in a mean. */

    DEVICE Row(Sweep sweep, int channels)
        : index(blockIdx.x * blockDim.y + threadIdx.y),
          columns(index < sweep.rows ? sweep.columns : 0),
          first_pack(size_t{index} * sweep.columns), share(1.0f / float(channels)) {}
    DEVICE float mean_of(float own_sum) const { return warp_sum(own_sum, blockDim.x) * share; }
};

template <typename A> __global__ void normalize_kernel(Sweep sweep, LayerNormArgs a) {
    const Row row(sweep, a.x.c);
    float sum = 0, squares = 0;
    for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x)
        sum += sum_of(A::load(a.x.data, row.first_pack + c));
    const float mean = row.mean_of(sum);
    for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x) {
        const auto centred = A::load(a.x.data, row.first_pack + c) - mean;
        squares += sum_of(centred * centred);
    }
    const float rstd = 1.0f / sqrtf(row.mean_of(squares) + a.epsilon);
    for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x) {
        const auto normal = (A::load(a.x.data, row.first_pack + c) - mean) * rstd;
        A::store(a.y.data, row.first_pack + c,
                 normal * A::Parameters::load(a.gamma, c) + A::Parameters::load(a.beta, c));
    }
    if (threadIdx.x != 0 || row.columns == 0) return;
    a.mean[row.index] = mean;
    a.rstd[row.index] = rstd;
}

void forward(Backend *be, const LayerNormArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, streaming_cost("layernorm", a->x, 2, 8), normalize_kernel<A>,
               row_grid(gpu, sweep), sweep, *a);
    });
}

template <typename A>
__global__ void input_gradient_kernel(Sweep sweep, LayerNormArgs a, const void *dy, Grad dx) {
    const Row row(sweep, a.x.c);
    const float mean = row.columns ? a.mean[row.index] : 0,
                rstd = row.columns ? a.rstd[row.index] : 0;
    const auto normal = [&](unsigned c) {
        return (A::load(a.x.data, row.first_pack + c) - mean) * rstd;
    };
    const auto gradient = [&](unsigned c) {
        return A::load(dy, row.first_pack + c) * A::Parameters::load(a.gamma, c);
    };
    float sum = 0, product = 0;
    for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x) {
        const auto g = gradient(c);
        sum += sum_of(g);
        product += sum_of(g * normal(c));
    }
    const float shift = row.mean_of(sum), slope = row.mean_of(product);
    for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x)
        A::write(dx, row.first_pack + c, (gradient(c) - shift - normal(c) * slope) * rstd);
}

template <typename A>
__global__ void parameter_sums_kernel(Sweep sweep, LayerNormArgs a, const void *dy,
                                      Partials<2> partials) {
    typename A::Values sums[2] = {};
#pragma unroll 2
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto gradient = A::load(dy, sweep.pack(row));
        sums[0] += gradient * (A::load(a.x.data, sweep.pack(row)) - a.mean[row]) * a.rstd[row];
        sums[1] += gradient;
    }
    partials.store(sweep, sums);
}

void backward(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx, float *dgamma,
              float *dbeta) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        if (dx.data)
            launch(gpu, streaming_cost("layernorm dx", a->x, 2 + passes_to_write(dx), 13),
                   input_gradient_kernel<A>, row_grid(gpu, sweep), sweep, *a, dy, dx);
        if (!dgamma && !dbeta) return;
        const auto plan = plan_reduction<A, 2>(gpu, sweep);
        launch(gpu, streaming_cost("layernorm backward sums", a->x, 2, 5), parameter_sums_kernel<A>,
               plan.grid, sweep, *a, dy, plan.partials);
        finish_sums(gpu, plan.partials, AddToGradients<2>{{dgamma, dbeta}});
    });
}

} // namespace

void install_layernorm(Kernels &kernels) {
    kernels.layernorm = forward;
    kernels.layernorm_backward = backward;
}
