/* polynomial.cu: the learned polynomial activation. */
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

template <typename A> __global__ void polynomial_kernel(Sweep sweep, PolynomialArgs a) {
    const auto curvature = sweep.channels<A>(a.a);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto x = A::load(a.x.data, sweep.pack(row));
        A::store(a.y.data, sweep.pack(row), x + curvature * (x * x - 1.0f));
    }
}

void polynomial(Backend *be, const PolynomialArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->x);
        launch(gpu, streaming_cost("polynomial", a->x, 2, 4), polynomial_kernel<A>,
               sweep_grid(gpu, sweep), sweep, *a);
    });
}

template <typename A>
__global__ void polynomial_backward_kernel(Sweep sweep, PolynomialArgs a, const void *dy, Grad dx,
                                           Partials<1> partials) {
    const auto curvature = sweep.channels<A>(a.a);
    typename A::Values sums[1] = {};
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto x = A::load(a.x.data, sweep.pack(row)), gradient = A::load(dy, sweep.pack(row));
        sums[0] += gradient * (x * x - 1.0f);
        A::write(dx, sweep.pack(row), gradient * (curvature * x * 2.0f + 1.0f));
    }
    partials.store(sweep, sums);
}

void polynomial_backward(Backend *be, const PolynomialArgs *a, const void *dy, Grad dx, float *da) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, size_t(a->x.c), [&](auto access) {
        using A = decltype(access);
        const auto plan = plan_reduction<A, 1>(gpu, sweep_of<A>(gpu, a->x));
        launch(gpu, streaming_cost("polynomial backward", a->x, 2 + passes_to_write(dx), 8),
               polynomial_backward_kernel<A>, plan.grid, plan.sweep, *a, dy, dx, plan.partials);
        if (da) finish_sums<1>(gpu, plan.partials, AddToGradients<1>{{da}});
    });
}

} // namespace

void install_polynomial(Kernels &kernels) {
    kernels.polynomial = polynomial;
    kernels.polynomial_backward = polynomial_backward;
}
