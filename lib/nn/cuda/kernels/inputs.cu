/* inputs.cu: from what a batch carries, bitboards and indices, to activations. */
#include "nn/cuda/blas.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/sparse.h"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

constexpr unsigned PLANE_BITS = 64;

template <typename A> __global__ void planes_kernel(Sweep sweep, PlanesArgs a) {
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const size_t source = sweep.pack(row / PLANE_BITS);
        const unsigned bit = row % PLANE_BITS;
        typename A::Values values;
        for (int i = 0; i < A::SIZE; i++) {
            const size_t plane = source * A::SIZE + i;
            values[i] = float(int(a.plus[plane] >> bit & 1) -
                              (a.minus ? int(a.minus[plane] >> bit & 1) : 0));
        }
        A::store(a.y.data, sweep.pack(row),
                 a.values ? values * A::Parameters::load(a.values, source) : values);
    }
}

void planes(Backend *be, const PlanesArgs *a) {
    Gpu &gpu = gpu_of(be);
    const size_t plane_bytes =
        (a->minus ? 2 : 1) * sizeof(uint64_t) + (a->values ? sizeof(float) : 0);
    const Cost cost =
        streaming_cost("planes", a->y, 1, 0).plus(double(plane_bytes) * a->y.n * a->y.c);
    dispatch(a->y.type, size_t(a->y.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->y);
        launch(gpu, cost, planes_kernel<A>, sweep_grid(gpu, sweep), sweep, *a);
    });
}

template <typename A> __global__ void embedding_kernel(Sweep sweep, EmbeddingArgs a) {
    const auto bias = sweep.channels<A>(a.bias);
    for (unsigned row = sweep.first_row(); row < sweep.rows; row += sweep.row_step()) {
        const int16_t *indices =
            static_cast<const int16_t *>(a.indices.data) + size_t{row} * a.indices.c;
        auto sum = bias;
        const int rows = a.vocabulary / a.buckets;
        const int first = rows * embedding_bucket(indices[0], a.vocabulary, a.buckets);
        for (int i = 0; i < a.indices.c; i++)
            if (indices[i] >= first && indices[i] < first + rows)
                sum += A::Parameters::load(a.table, sweep.pack(indices[i])) +
                       A::Parameters::load_or_zero(a.factor, sweep.pack(indices[i] - first));
        store_result<A>(a.y, a.epilogue, sweep.pack(row), sum);
    }
}

void embedding(Backend *be, const EmbeddingArgs *a) {
    Gpu &gpu = gpu_of(be);
    Cost cost = streaming_cost("embedding", a->y, passes_to_store(a->epilogue), a->indices.c);
    cost.bytes += double(tensor_bytes(a->indices)) + double(a->vocabulary) * a->y.c * sizeof(float);
    dispatch(a->y.type, size_t(a->y.c), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = sweep_of<A>(gpu, a->y);
        launch(gpu, cost, embedding_kernel<A>, sweep_grid(gpu, sweep), sweep, *a);
    });
}

/* counts[row, index] += 1. A thread has a row to itself, as an index may repeat within one. */
template <typename A>
__global__ void count_kernel(const int16_t *indices, size_t rows, int per_row, int vocabulary,
                             int buckets, void *counts, size_t stride) {
    for (size_t row = flat_first(); row < rows; row += flat_step())
        for (int i = 0; i < per_row; i++) {
            const int index = indices[row * per_row + i];
            const int bucket = embedding_bucket(indices[row * per_row], vocabulary, buckets);
            if (index >= 0 && index / (vocabulary / buckets) == bucket)
                A::write({counts, true}, row * stride + index, {{1.0f}});
        }
}

/* dtable += counts^T dy. Scattering dy's rows would need atomics; the matmul needs none, and for
 * vocabularies of the size of a board's features it is a small one. The counts go through the
 * scratch, as many rows as fit. */
void add_table_gradient(Gpu &gpu, const EmbeddingArgs &a, const void *dy, float *dtable) {
    const ElementType type = a.y.type;
    const size_t vocabulary = size_t(a.vocabulary), channels = size_t(a.y.c),
                 total_rows = tensor_rows(a.y);
    const size_t stride = round_up(vocabulary, PACK_SIZE<Bf16>),
                 row_bytes = stride * type_bytes(type);
    const size_t rows_at_once = gpu.scratch_bytes / row_bytes;
    if (rows_at_once == 0)
        return gpu_fail(gpu, ERR_LIMIT, "a vocabulary of %zu is too large for the GPU", vocabulary);
    for (size_t first = 0; first < total_rows; first += rows_at_once) {
        const size_t rows = std::min(rows_at_once, total_rows - first);
        const int16_t *indices =
            static_cast<const int16_t *>(a.indices.data) + first * size_t(a.indices.c);
        const double count = double(rows) * a.indices.c;
        gpu.backend.device.clear(&gpu.backend, gpu.scratch, rows * row_bytes);
        dispatch_elements(type, [&](auto access) {
            launch(
                gpu,
                {"embedding counts", count * double(sizeof(int16_t) + 2 * type_bytes(type)), count},
                count_kernel<decltype(access)>, flat_grid(gpu, rows), indices, rows, a.indices.c,
                a.vocabulary, a.buckets, gpu.scratch, stride);
        });
        const Matrix gradient = {
            static_cast<const char *>(dy) + first * channels * type_bytes(type), type, channels};
        blas_multiply(gpu, "embedding dtable",
                      {{dtable, TYPE_F32, channels},
                       transposed({gpu.scratch, type, stride}),
                       gradient,
                       vocabulary,
                       channels,
                       rows,
                       true});
    }
}

WorkspaceSize embedding_needs(Backend *be, const EmbeddingArgs *a) {
    return {0, sparse_fits(be, *a) ? sparse_scratch_bytes(gpu_of(be), *a) : 0};
}

void embedding_backward(Backend *be, const EmbeddingArgs *a, void *dy, float *dtable, float *dbias,
                        float *dfactor) {
    Gpu &gpu = gpu_of(be);
    const bool sparse = dtable && sparse_fits(be, *a);
    bias_backward(gpu, a->y, a->epilogue, dy, sparse ? nullptr : dbias);
    if (sparse) return sparse_backward(gpu, *a, dy, dtable, dbias, dfactor);
    if (dtable) add_table_gradient(gpu, *a, dy, dtable);
    if (!dfactor) return;
    const Tensor buckets = {dtable, TYPE_F32, a->buckets, a->vocabulary / a->buckets, 1, a->y.c};
    be->device.clear(be, dfactor, tensor_sample_count(buckets) * sizeof(float));
    sum_samples(gpu, buckets, dfactor);
}

} // namespace

void install_inputs(Kernels &kernels) {
    kernels.planes = planes;
    kernels.embedding_needs = embedding_needs;
    kernels.embedding = embedding;
    kernels.embedding_backward = embedding_backward;
}
