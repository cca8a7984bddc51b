/* linear_thin.cu: too little arithmetic for tensor cores to matter, so it uses the weights in fp32
 * and passes over x once each way. */
#include "nn/cuda/kernels/linear_thin.h"

#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/reduce.cuh"

namespace {

constexpr int MAX_RESULTS = 4;

struct Layer {
    Sweep sweep; /* Over x. */
    const void *x;
    const float *weight;
    float *y;
    int results;
    Activation activation;
};

/* A warp has a row, and then its first lanes a result each. */
template <typename A> __global__ void forward_kernel(Layer layer, const float *bias) {
    const size_t row = warp_item(), columns = layer.sweep.columns;
    if (row >= layer.sweep.rows) return;
    float own = 0;
    for (int out = 0; out < layer.results; out++) {
        float sum = 0;
        for (size_t c = threadIdx.x; c < columns; c += WARP_SIZE)
            sum += sum_of(A::load(layer.x, row * columns + c) *
                          A::Parameters::load(layer.weight, size_t(out) * columns + c));
        sum = warp_sum(sum);
        if (out == int(threadIdx.x)) own = sum;
    }
    if (int(threadIdx.x) >= layer.results) return;
    layer.y[row * size_t(layer.results) + threadIdx.x] =
        activation_apply(layer.activation, own + (bias ? bias[threadIdx.x] : 0));
}

/* There is a sum for each row of the weights, and a last one whose first channels are the bias. */
template <typename A, int RESULTS>
__global__ void backward_kernel(Layer layer, const float *dy, Grad dx, Activation x_activation,
                                Partials<RESULTS + 1> partials) {
    const Sweep sweep = layer.sweep;
    typename A::Values weights[RESULTS], sums[RESULTS + 1] = {};
#pragma unroll
    for (int out = 0; out < RESULTS; out++)
        weights[out] = sweep.channels<A>(
            out < layer.results ? layer.weight + size_t(out) * partials.channels : nullptr);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const auto x = A::load(layer.x, sweep.pack(row));
        Floats<RESULTS> gradients = {}, y = {};
        const size_t first = size_t{row} * size_t(layer.results);
#pragma unroll
        for (int out = 0; out < RESULTS; out++) {
            if (out >= layer.results) continue;
            gradients[out] = dy[first + out];
            if (layer.activation != ACT_NONE) y[out] = layer.y[first + out];
        }
        gradients = gradients * slopes(layer.activation, y);
        typename A::Values sum = {};
#pragma unroll
        for (int out = 0; out < RESULTS; out++) {
            sum += weights[out] * gradients[out];
            sums[out] += x * gradients[out];
            sums[RESULTS][out] += gradients[out];
        }
        A::write(dx, sweep.pack(row), sum * slopes(x_activation, x));
    }
    partials.store(sweep, sums);
}

template <int RESULTS> struct AddToLayer {
    float *dweight, *dbias;
    unsigned in, results;

    double bytes_per_channel() const { return dweight ? 8.0 * results : 0; }

    DEVICE void operator()(unsigned c, const float (&totals)[RESULTS + 1]) const {
#pragma unroll
        for (unsigned out = 0; out < RESULTS; out++)
            if (dweight && out < results) dweight[out * in + c] += totals[out];
        if (dbias && c < results) dbias[c] += totals[RESULTS];
    }
};

template <typename Body> void dispatch_layer(Gpu &gpu, const MatmulArgs &a, Body body) {
    dispatch_packs(a.x.type, [&](auto access) {
        body(access, Layer{sweep_of<decltype(access)>(gpu, a.x), a.x.data, a.weight,
                           static_cast<float *>(a.y.data), a.y.c, a.epilogue.activation});
    });
}

Cost cost_of(const char *name, const MatmulArgs &a, int x_passes, int y_passes) {
    return streaming_cost(name, a.x, x_passes, 2.0 * x_passes * a.y.c)
        .plus(y_passes * double(tensor_bytes(a.y)) + double(a.x.c) * a.y.c * sizeof(float));
}

template <typename A, int RESULTS>
void run_backward(Gpu &gpu, const MatmulArgs &a, const Layer &layer, const float *dy, Grad dx,
                  AddToLayer<RESULTS> finish) {
    const auto plan = plan_reduction<A, RESULTS + 1>(gpu, layer.sweep);
    const Cost cost = cost_of("thin linear backward", a, 1 + passes_to_write(dx),
                              layer.activation == ACT_NONE ? 1 : 2);
    launch(gpu, cost.plus(plan.partials.bytes()), backward_kernel<A, RESULTS>, plan.grid, layer, dy,
           dx, a.x_activation, plan.partials);
    if (finish.dweight || finish.dbias) finish_sums<RESULTS + 1>(gpu, plan.partials, finish);
}

} // namespace

bool linear_thin_fits(const MatmulArgs &a) {
    return a.y.type == TYPE_F32 && a.y.c <= MAX_RESULTS && !a.epilogue.residual &&
           size_t(a.x.c) * type_bytes(a.x.type) % 16 == 0;
}

void linear_thin(Gpu &gpu, const MatmulArgs &a) {
    dispatch_layer(gpu, a, [&](auto access, const Layer &layer) {
        launch(gpu, cost_of("thin linear", a, 1, 1), forward_kernel<decltype(access)>,
               warp_grid(layer.sweep.rows), layer, a.bias);
    });
}

void linear_thin_backward(Gpu &gpu, const MatmulArgs &a, const float *dy, Grad dx, float *dweight,
                          float *dbias) {
    const unsigned in = unsigned(a.x.c), results = unsigned(a.y.c);
    dispatch_layer(gpu, a, [&](auto access, const Layer &layer) {
        using A = decltype(access);
        if (results == 1)
            run_backward<A, 1>(gpu, a, layer, dy, dx, {dweight, dbias, in, results});
        else
            run_backward<A, MAX_RESULTS>(gpu, a, layer, dy, dx, {dweight, dbias, in, results});
    });
}
