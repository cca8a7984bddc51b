/* conv_weights.cuh: the copies of a convolution's weights that its strips are multiplied by. */
#pragma once
#include "nn/cuda/kernels/sweep.cuh"

/* Weights, or their gradients, in the order that the windows need. Against strips of x that is
 * [out, kx, ky, padded in]; against strips of dy it is [kx reversed, ky reversed, padded out, in].
 */
struct WeightOrder {
    bool reversed;
    unsigned kernel, in, out, padded;

    __host__ DEVICE size_t rows() const {
        return size_t{kernel} * kernel * (reversed ? padded : out);
    }
    __host__ DEVICE size_t width() const { return reversed ? in : padded; }
    __host__ DEVICE size_t count() const { return rows() * width(); }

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

/* Both arrays have the activation type. */
struct Reorder {
    WeightOrder order;
    const void *weight;
    void *ordered;
};

/* Each is too small to be worth a launch, so they wait to share one. */
void reorder_later(Gpu &gpu, const Reorder &reorder);
void reorder_now(Gpu &gpu);
