/* batchnorm.cuh: batch norm's arithmetic on a column of packs, for any kernel that passes over its
 * tensors, and the launches that finish that kernel's sums. */
#pragma once
#include "nn/cuda/kernels/batchnorm.h"
#include "nn/cuda/kernels/epilogue.cuh"
#include "nn/cuda/kernels/reduce.cuh"

/* SplitNorm.sums. The statistics' own gradient takes slope * (x - mean) + shift off dy. */
struct NormSums {
    float *slope, *shift;
    /* With a gate, [n, 2, c] each: a sample's moments, of which the first ends as its mean of
     * x - mean, and its sums of dy * (x - mean) and of dy. */
    float *moments, *gradients;
};

__host__ DEVICE NormSums sums_of(const SplitNorm &s) {
    const size_t c = size_t(s.norm.x.c);
    return {s.sums, s.sums + c, s.sums + 2 * c, s.sums + 2 * c * (1 + size_t(s.norm.x.n))};
}

/* A lone ReLU's slope follows from x, so backward neither reads y nor writes dy. */
__host__ DEVICE bool slope_from_x(const SplitNorm &s) {
    return s.norm.epilogue.activation == ACT_RELU && !s.norm.epilogue.residual && !s.gate;
}

template <typename A> struct NormColumn {
    using Values = typename A::Values;
    const SplitNorm &s;
    unsigned column, columns, positions;
    Values mean, scale, beta;

    DEVICE NormColumn(const SplitNorm &norm, unsigned index)
        : s(norm), column(index), columns(unsigned(s.norm.x.c) / A::SIZE),
          positions(unsigned(s.norm.x.h * s.norm.x.w)), mean(channels(s.norm.mean)),
          scale(channels(s.norm.rstd) * channels(s.norm.gamma)), beta(channels(s.norm.beta)) {}

    DEVICE Values channels(const float *vector) const {
        return A::Parameters::load_or_zero(column < columns ? vector : nullptr, column);
    }
    DEVICE size_t pack(size_t row) const { return row * columns + column; }
    DEVICE Values of_sample(const void *vectors, unsigned row) const {
        return A::load_or_zero(vectors, pack(row / positions));
    }
    DEVICE Values centred(unsigned row) const { return A::load(s.norm.x.data, pack(row)) - mean; }
    DEVICE Values normal(const Values &centred) const { return centred * scale + beta; }

    DEVICE Values before_activation(unsigned row) const {
        Values values = normal(centred(row));
        if (s.gate) values = values * of_sample(s.gate, row);
        return values + A::load_or_zero(s.norm.epilogue.residual, pack(row));
    }
};

/* The rows of y, where the activation is a ReLU or none. */
template <typename A> struct NormResult : NormColumn<A> {
    DEVICE NormResult(const SplitNorm &norm, unsigned index) : NormColumn<A>(norm, index) {}

    DEVICE typename A::Values operator()(unsigned row) const {
        const auto values = this->before_activation(row);
        return this->s.norm.epilogue.activation == ACT_RELU ? activate(ACT_RELU, values) : values;
    }
    DEVICE void keep(unsigned row, const typename A::Values &values) const {
        A::store(this->s.norm.y.data, this->pack(row), values);
    }
};

/* The rows of x's gradient, once the sums are finished. */
template <typename A> struct NormGradient : NormColumn<A> {
    typename A::Values slope, shift;

    DEVICE NormGradient(const SplitNorm &norm, unsigned index)
        : NormColumn<A>(norm, index), slope(this->channels(sums_of(norm).slope)),
          shift(this->channels(sums_of(norm).shift)) {}

    DEVICE typename A::Values operator()(unsigned row) const {
        const SplitNorm &norm = this->s;
        const auto centred = this->centred(row);
        auto dy = A::load(norm.dy, this->pack(row));
        if (slope_from_x(norm)) dy = dy * slopes(ACT_RELU, this->normal(centred));
        if (norm.gate)
            dy = dy * this->of_sample(norm.gate, row) +
                 this->of_sample(norm.dpooled, row) * (1.0f / float(this->positions));
        return (dy - shift - centred * slope) * this->scale;
    }
    DEVICE void keep(unsigned, const typename A::Values &) const {}
};

/* What reading the rows of each moves, and for NormResult keeping them too. */
double norm_result_bytes(const SplitNorm &s);
double norm_gradient_bytes(const SplitNorm &s);

/* From partial sums of x and x * x, and of dy * (x - mean) and dy, for a norm with no gate. */
void norm_finish_statistics(Gpu &gpu, const SplitNorm &s, Partials<2> partials);
void norm_finish_sums(Gpu &gpu, const SplitNorm &s, Partials<2> partials);
