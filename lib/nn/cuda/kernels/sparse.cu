/* sparse.cu: dtable += counts^T dy, where counts[position, feature] exists only a tile at a time,
 * in shared memory. Scattering dy's rows instead would need atomics.
 *
 * Positions are grouped by bucket and cut into segments, each within one bucket. A block sums one
 * segment (blockIdx.x) for 128 channels (y) of 128 features (z), 16 features a warp. */
#include "nn/cuda/kernels/sparse.h"

#include "nn/cuda/kernels/reduce.cuh"
#include "nn/cuda/kernels/warp_matmul.cuh"

namespace {

constexpr int SIDE = 128;
constexpr int INDICES_A_PACK = 8, MAX_INDICES = 256; /* bf16 counts exactly up to there. */

struct Groups {
    const int16_t *indices;
    unsigned positions, per_position, length; /* The most positions in a segment. */
    int vocabulary, buckets;
    unsigned *order, *starts; /* [positions] and [buckets + 1], or NULL for one bucket. */

    DEVICE int features() const { return vocabulary / buckets; }
    DEVICE const int16_t *indices_at(size_t position) const {
        return indices + position * per_position;
    }
    DEVICE unsigned start(int bucket) const { return starts ? starts[bucket] : bucket * positions; }
    DEVICE unsigned segments(int bucket) const {
        return (start(bucket + 1) - start(bucket) + length - 1) / length;
    }
};

/* A block lists the positions of one bucket, each thread's in turn. */
__global__ void group_kernel(Groups groups) {
    const int bucket = int(blockIdx.x);
    const auto visit = [&](auto action) {
#pragma unroll 8
        for (unsigned i = threadIdx.x; i < groups.positions; i += BLOCK_THREADS)
            action(i, embedding_bucket(*groups.indices_at(i), groups.vocabulary, groups.buckets));
    };
    unsigned *earlier = shared_memory<unsigned>(), *own = earlier + BLOCK_THREADS;
    unsigned earlier_count = 0, own_count = 0, next = 0;
    visit([&](unsigned, int found) {
        earlier_count += found < bucket;
        own_count += found == bucket;
    });
    earlier[threadIdx.x] = earlier_count;
    own[threadIdx.x] = own_count;
    __syncthreads();
    for (unsigned i = 0; i < BLOCK_THREADS; i++)
        next += earlier[i] + (i < threadIdx.x ? own[i] : 0);
    if (threadIdx.x == 0) groups.starts[bucket] = next;
    if (threadIdx.x == 0 && bucket == 0) groups.starts[groups.buckets] = groups.positions;
    visit([&](unsigned position, int found) {
        if (found == bucket) groups.order[next++] = position;
    });
}

/* Places in the order. The last blocks may have none, as the buckets' sizes were not known. */
struct Segment {
    int bucket = 0;
    unsigned first = 0, end = 0;

    DEVICE explicit Segment(const Groups &groups) {
        unsigned index = blockIdx.x;
        for (; bucket < groups.buckets && index >= groups.segments(bucket); bucket++)
            index -= groups.segments(bucket);
        if (bucket == groups.buckets) return;
        first = groups.start(bucket) + index * groups.length;
        end = min(first + groups.length, groups.start(bucket + 1));
    }
};

template <typename A> struct Shared {
    using T = typename A::Element;
    /* fp32 keeps within the 48 KB that sm_75 has to. */
    static constexpr int ROWS = sizeof(T) == 2 ? 128 : 32, STRIDE = SIDE + A::SIZE;
    static constexpr int ACROSS = SIDE / A::SIZE, DOWN = BLOCK_THREADS / ACROSS;
    T counts[ROWS * STRIDE], dy[ROWS * STRIDE];

    /* A thread has a row to itself, as an index may repeat within one. */
    DEVICE void count(const int16_t *indices, unsigned per_position, int first, unsigned features) {
        T *row = counts + thread_index() * STRIDE;
        for (int i = 0; i < ACROSS; i++) A::store(row, size_t(i), {});
        const auto add = [&](int index) {
            if (unsigned(index - first) < features)
                assign(row[index - first], to_float(row[index - first]) + 1);
        };
        const auto add_both = [&](unsigned word) {
            add(int16_t(word));
            add(int16_t(word >> 16));
        };
#pragma unroll 4
        for (unsigned i = 0; indices && i < per_position / INDICES_A_PACK; i++) {
            const uint4 pack = reinterpret_cast<const uint4 *>(indices)[i];
            add_both(pack.x);
            add_both(pack.y);
            add_both(pack.z);
            add_both(pack.w);
        }
    }
};

/* A segment's sums are [features + 1, channels], and the last row is the bias's. */
template <typename A>
__global__ void gradient_kernel(Groups groups, Sweep sweep, const void *dy, float *all_sums) {
    using S = Shared<A>;
    S &shared = *shared_memory<S>();
    const Segment segment(groups);
    if (segment.first == segment.end) return;
    const int features = groups.features(), first_feature = int(blockIdx.z) * SIDE;
    const auto position = [&](unsigned place) {
        return groups.order ? groups.order[place] : place;
    };
    Band<SIDE / TILE> band = {};
    typename A::Values bias = {};
    for (unsigned first = segment.first; first < segment.end; first += S::ROWS) {
#pragma unroll
        for (unsigned i = 0; i < S::ROWS / S::DOWN; i++) {
            const unsigned row = i * S::DOWN + threadIdx.y;
            const bool present = first + row < segment.end && sweep.has_column();
            const auto values =
                present ? A::load(dy, sweep.pack(position(first + row))) : typename A::Values{};
            A::store(shared.dy + row * S::STRIDE, threadIdx.x, values);
            bias += values;
        }
        if (const unsigned place = first + thread_index(); place < first + S::ROWS)
            shared.count(place < segment.end ? groups.indices_at(position(place)) : nullptr,
                         groups.per_position, segment.bucket * features + first_feature,
                         unsigned(min(+SIDE, features - first_feature)));
        __syncthreads();
        using Transposed = Operand<typename A::Element, true>;
        add_product(band, Transposed{shared.counts, S::STRIDE}.from_row(warp_index() * TILE),
                    Transposed{shared.dy, S::STRIDE}, S::ROWS);
        __syncthreads();
    }
    const int channels = int(sweep.columns) * A::SIZE;
    float *sums = all_sums + size_t{blockIdx.x} * size_t(features + 1) * size_t(channels);
#pragma unroll
    for (int i = 0; i < band.COUNT; i++) {
        const int feature = first_feature + warp_index() * TILE + band.row(i),
                  channel = int(blockIdx.y) * SIDE + band.column(i);
        if (feature < features && channel < channels)
            sums[size_t(feature) * size_t(channels) + size_t(channel)] = band[i];
    }
    if (blockIdx.z != 0) return;
    sum_down_block(bias.lane);
    if (threadIdx.y == 0 && sweep.has_column())
        A::Parameters::store(sums, sweep.pack(size_t(features)), bias);
}

using Sums = Access<float, PACK_SIZE<float>>;

__global__ void finish_kernel(Groups groups, size_t columns, const float *sums, float *dtable,
                              float *dbias, float *dfactor) {
    const size_t table_packs = size_t(groups.features()) * columns, packs = table_packs + columns;
    for (size_t pack = flat_first(); pack < packs; pack += flat_step()) {
        Sums::Values total = {};
        size_t segment = 0;
        for (int bucket = 0; bucket < groups.buckets; bucket++) {
            const size_t end = segment + groups.segments(bucket);
            if (segment == end) continue;
            Sums::Values sum = {};
#pragma unroll 8
            for (; segment < end; segment++) sum += Sums::load(sums, segment * packs + pack);
            if (pack < table_packs)
                Sums::write({dtable, true}, size_t(bucket) * table_packs + pack, sum);
            total += sum;
        }
        if (pack < table_packs)
            Sums::write({dfactor, true}, pack, total);
        else
            Sums::write({dbias, true}, pack - table_packs, total);
    }
}

/* The scratch holds each segment's sums, and then the order and its starts. */
struct Layout {
    size_t features, slices, segments, segment_floats;
    dim3 blocks;

    Layout(const Gpu &gpu, const EmbeddingArgs &a) : features(size_t(a.vocabulary / a.buckets)) {
        blocks =
            dim3(1, unsigned(divide_up(size_t(a.y.c), SIDE)), unsigned(divide_up(features, SIDE)));
        slices = std::clamp<size_t>(size_t(gpu.processors) / (blocks.y * blocks.z), 1,
                                    divide_up(tensor_rows(a.y), SIDE));
        segments = slices + size_t(a.buckets) - 1;
        blocks.x = unsigned(segments);
        segment_floats = (features + 1) * size_t(a.y.c);
    }
};

Groups group_positions(Gpu &gpu, const EmbeddingArgs &a, const Layout &layout) {
    const size_t positions = tensor_rows(a.y);
    Groups groups = {static_cast<const int16_t *>(a.indices.data),
                     unsigned(positions),
                     unsigned(a.indices.c),
                     unsigned(round_up(divide_up(positions, layout.slices), SIDE)),
                     a.vocabulary,
                     a.buckets};
    if (a.buckets == 1) return groups;
    groups.order =
        static_cast<unsigned *>(a.workspace.scratch) + layout.segments * layout.segment_floats;
    groups.starts = groups.order + positions;
    launch(gpu, {"sparse groups", 6.0 * double(positions) + 4.0 * (a.buckets + 1), 0}, group_kernel,
           {unsigned(a.buckets), BLOCK_THREADS, 2 * BLOCK_THREADS * sizeof(unsigned)}, groups);
    return groups;
}

} // namespace

/* Without tensor cores, cuBLAS is quicker until buckets multiply its work. */
bool sparse_fits(Backend *be, const EmbeddingArgs &a) {
    return a.workspace.training && a.indices.c % INDICES_A_PACK == 0 &&
           a.indices.c <= MAX_INDICES && size_t(a.y.c) * type_bytes(a.y.type) % 16 == 0 &&
           (a.y.type == TYPE_BF16 || a.buckets > 1) && backend_may_fuse(be, FUSED_SPARSE);
}

size_t sparse_scratch_bytes(const Gpu &gpu, const EmbeddingArgs &a) {
    const Layout layout(gpu, a);
    return layout.segments * layout.segment_floats * sizeof(float) +
           (tensor_rows(a.y) + size_t(a.buckets) + 1) * sizeof(unsigned);
}

/* The costs take every bucket to be in use, and the segments to be as many as they can be. */
void sparse_backward(Gpu &gpu, const EmbeddingArgs &a, const void *dy, float *dtable, float *dbias,
                     float *dfactor) {
    const Layout layout(gpu, a);
    const Groups groups = group_positions(gpu, a, layout);
    float *sums = static_cast<float *>(a.workspace.scratch);
    const double segment_bytes = double(layout.segment_floats * sizeof(float)),
                 sums_bytes = double(layout.segments) * segment_bytes;
    const Cost cost = streaming_cost("sparse dtable", a.y, 1, 2.0 * double(layout.features))
                          .plus(double(tensor_bytes(a.indices)) + sums_bytes);
    dispatch_packs(a.y.type, [&](auto access) {
        using A = decltype(access);
        launch(gpu, cost, gradient_kernel<A>,
               {layout.blocks, dim3(Shared<A>::ACROSS, Shared<A>::DOWN), sizeof(Shared<A>)}, groups,
               sweep_of<A>(gpu, a.y), dy, sums);
    });
    const double gradient_bytes = 2 * segment_bytes * (a.buckets + (dfactor != nullptr));
    launch(gpu, {"sparse dtable sum", sums_bytes + gradient_bytes, sums_bytes / sizeof(float)},
           finish_kernel, flat_grid(gpu, layout.segment_floats / Sums::SIZE), groups,
           size_t(a.y.c / Sums::SIZE), sums, dtable, dbias, dfactor);
}
