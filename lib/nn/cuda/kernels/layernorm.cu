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

    DEVICE Row(Sweep sweep, int channels, unsigned blocks_first_row)
        : index(blocks_first_row + threadIdx.y), columns(index < sweep.rows ? sweep.columns : 0),
          first_pack(size_t{index} * sweep.columns), share(1.0f / float(channels)) {}
    DEVICE float mean_of(float own_sum) const { return warp_sum(own_sum, blockDim.x) * share; }
};

template <typename A> __global__ void normalize_kernel(Sweep sweep, LayerNormArgs a) {
    const Row row(sweep, a.x.c, blockIdx.x * blockDim.y);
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

/* Of the rows' statistics, and of `vectors` parameters. */
double small_bytes(const LayerNormArgs &a, int vectors) {
    return (2 * double(tensor_rows(a.x)) + vectors * a.x.c) * sizeof(float);
}

void forward(Backend *be, const LayerNormArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, streaming_cost("layernorm", a->x, 2, 8).plus(small_bytes(*a, 2)),
               normalize_kernel<A>, row_grid(gpu, sweep), sweep, *a);
    });
}

/* One pass, as a sweep: a thread writes its own column of dx, and sums that column for gamma, beta
 * and dx_sums. Where a row is wider than a warp, every block reads all of it for the row's means.
 */
template <typename A>
__global__ void backward_kernel(Sweep sweep, LayerNormArgs a, const void *dy, Grad dx,
                                Partials<3> partials) {
    typename A::Values sums[3] = {};
    const auto gamma = sweep.channels<A>(a.gamma);
    for (unsigned first = blockIdx.x * blockDim.y; first < sweep.rows; first += sweep.row_step()) {
        const Row row(sweep, a.x.c, first);
        const bool present = row.columns && sweep.has_column();
        const size_t pack = sweep.pack(row.index);
        const float mean = row.columns ? a.mean[row.index] : 0,
                    rstd = row.columns ? a.rstd[row.index] : 0;
        const auto gradient = A::load_or_zero(present ? dy : nullptr, pack),
                   earlier = A::load_or_zero(present && dx.accumulate ? dx.data : nullptr, pack),
                   normal = (A::load_or_zero(present ? a.x.data : nullptr, pack) - mean) * rstd;
        float sum = sum_of(gradient * gamma), product = sum_of(gradient * gamma * normal);
        for (unsigned c = threadIdx.x; c < row.columns; c += blockDim.x) {
            if (c == sweep.column()) continue;
            const auto other = A::load(dy, row.first_pack + c) * A::Parameters::load(a.gamma, c);
            sum += sum_of(other);
            product += sum_of(other * (A::load(a.x.data, row.first_pack + c) - mean)) * rstd;
        }
        const float shift = row.mean_of(sum), slope = row.mean_of(product);
        if (!present) continue;
        const auto result = earlier + (gradient * gamma - shift - normal * slope) * rstd;
        if (dx.data) A::store(dx.data, pack, result);
        sums[0] += gradient * normal;
        sums[1] += gradient;
        sums[2] += result;
    }
    partials.store(sweep, sums);
}

void backward(Backend *be, const LayerNormArgs *a, const void *dy, Grad dx, float *dgamma,
              float *dbeta) {
    Gpu &gpu = gpu_of(be);
    const Cost cost = streaming_cost("layernorm backward", a->x, 2 + passes_to_write(dx), 18)
                          .plus(small_bytes(*a, 1));
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const auto plan = plan_reduction<A, 3>(gpu, sweep_of<A>(gpu, a->x));
        launch(gpu, cost.plus(plan.partials.bytes()), backward_kernel<A>, plan.grid, plan.sweep, *a,
               dy, dx, plan.partials);
        if (dgamma || dbeta || a->dx_sums)
            finish_sums<3>(gpu, plan.partials, AddToGradients<3>{{dgamma, dbeta, a->dx_sums}});
    });
}

} // namespace

void install_layernorm(Kernels &kernels) {
    kernels.layernorm = forward;
    kernels.layernorm_backward = backward;
}
