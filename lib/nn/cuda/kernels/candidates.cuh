/* candidates.cuh: one sample's list of candidates. A whole warp makes it together. */
#pragma once
#include "nn/cuda/kernels/reduce.cuh"

struct Candidates {
    const int16_t *indices;
    int capacity, per_candidate, count;

    DEVICE Candidates(Tensor all, size_t sample) : capacity(all.h * all.w), per_candidate(all.c) {
        indices = static_cast<const int16_t *>(all.data) + sample * capacity * per_candidate;
        int end = int(threadIdx.x % WARP_SIZE);
        while (end < capacity && (*this)[end][0] >= 0) end += WARP_SIZE;
        count = warp_min(min(end, capacity));
    }
    DEVICE const int16_t *operator[](int candidate) const {
        return indices + candidate * per_candidate;
    }
};
