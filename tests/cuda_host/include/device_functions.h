/* device_functions.h: what device code sees: qualifiers, indices, barriers, shuffles and
 * intrinsics. */
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <math.h>

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
/* Only an extern can be weak, so a static shared array, which could not be filled with NaN, does
 * not compile. */
#define __shared__ __attribute__((weak))

struct uint3 {
    unsigned x, y, z;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
};

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace emulator {
constexpr int WARP_LANES = 32;

/* The place of a barrier or warp operation in the source, which tells one from another. */
struct Site {
    const char *file;
    int line;
    static Site caller(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
        return {file, line};
    }
};

/* Runs once all 32 lanes have arrived, on the data that each of them brought. */
using WarpOperation = void (*)(void *const lanes[WARP_LANES]);

void block_barrier(Site site);
void warp_barrier(Site site);
void warp_collective(Site site, unsigned mask, WarpOperation operation, void *lane_data);
uint32_t shuffle(Site site, unsigned mask, uint32_t value, int source_lane);
int lane();

template <typename To, typename From> To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}
} // namespace emulator

inline void __syncthreads(emulator::Site site = emulator::Site::caller()) {
    emulator::block_barrier(site);
}
inline void __syncwarp(emulator::Site site = emulator::Site::caller()) {
    emulator::warp_barrier(site);
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int lane, emulator::Site site = emulator::Site::caller()) {
    return emulator::bit_cast<T>(
        emulator::shuffle(site, mask, emulator::bit_cast<uint32_t>(value), lane));
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask,
                  emulator::Site site = emulator::Site::caller()) {
    return __shfl_sync(mask, value, emulator::lane() ^ lane_mask, site);
}

using std::max;
using std::min;
inline float __uint_as_float(unsigned bits) { return emulator::bit_cast<float>(bits); }
inline unsigned __float_as_uint(float value) { return emulator::bit_cast<unsigned>(value); }
