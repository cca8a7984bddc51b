/* tensor_core.cpp: in every fragment, lane l holds row (or for B, column) l / 4 and, of the other
 * axis, elements 2 (l % 4) and 2 (l % 4) + 1 of each block of 8x8. */
#include <vector>

#include "emulator.h"
#include "tensor_core_emulator.h"

namespace emulator {
namespace {

/* A lane reads its row on arrival: the instruction orders no memory, so a missing barrier should
 * show. */
struct Load {
    uint16_t row[8];
    unsigned *words;
    bool transposed;
};

void distribute(void *const lanes[WARP_LANES]) {
    const auto element = [&](int matrix, int row, int column) -> unsigned {
        return static_cast<const Load *>(lanes[8 * matrix + row])->row[column];
    };
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const Load &own = *static_cast<const Load *>(lanes[lane]);
        const int group = lane / 4, pair = lane % 4 * 2;
        for (int matrix = 0; matrix < 4; matrix++)
            own.words[matrix] =
                own.transposed
                    ? element(matrix, pair, group) | element(matrix, pair + 1, group) << 16
                    : element(matrix, group, pair) | element(matrix, group, pair + 1) << 16;
    }
}

struct Multiply {
    float *sums;
    unsigned a[4], b[2];
};

/* Not instrumented, for speed: it touches only its own arrays and the lanes' registers. */
__attribute__((no_sanitize("address", "undefined"))) void multiply(void *const lanes[WARP_LANES]) {
    uint32_t a[16][16], b[16][8];
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const Multiply &own = *static_cast<const Multiply *>(lanes[lane]);
        const int group = lane / 4, pair = lane % 4 * 2;
        for (int i = 0; i < 8; i++)
            a[group + i / 2 % 2 * 8][pair + i % 2 + i / 4 * 8] = own.a[i / 2] >> i % 2 * 16 << 16;
        for (int i = 0; i < 4; i++)
            b[pair + i % 2 + i / 2 * 8][group] = own.b[i / 2] >> i % 2 * 16 << 16;
    }
    float c[16][8] = {};
    for (int row = 0; row < 16; row++)
        for (int k = 0; k < 16; k++)
            for (int column = 0; column < 8; column++)
                c[row][column] +=
                    __builtin_bit_cast(float, a[row][k]) * __builtin_bit_cast(float, b[k][column]);
    for (int lane = 0; lane < WARP_LANES; lane++)
        for (int i = 0; i < 4; i++)
            static_cast<Multiply *>(lanes[lane])->sums[i] +=
                c[lane / 4 + i / 2 * 8][lane % 4 * 2 + i % 2];
}

struct Copy {
    uint4 *destination;
    uint4 pack;
};

std::vector<Copy> &pending_copies() {
    static std::vector<Copy> by_thread[1024];
    return by_thread[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

} // namespace

void load_matrices(Site site, bool transposed, unsigned (&words)[4], const void *row) {
    Load own = {{}, words, transposed};
    if (reinterpret_cast<uintptr_t>(row) % sizeof own.row == 0 &&
        is_shared_range(row, sizeof own.row))
        std::memcpy(own.row, row, sizeof own.row);
    else
        device_fault =
            refuse(cudaErrorIllegalAddress,
                   "%s:%d: a row must be 16 aligned bytes of shared memory", site.file, site.line);
    warp_collective(site, ~0u, distribute, &own);
}

} // namespace emulator

void multiply_matrices(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1,
                       emulator::Site site) {
    using namespace emulator;
    if (code_architecture < 80)
        device_fault = refuse(cudaErrorLaunchFailure, "bf16 matmuls need code for sm_80");
    Multiply own = {sums, {a[0], a[1], a[2], a[3]}, {b0, b1}};
    warp_collective(site, ~0u, multiply, &own);
}

void copy_async(void *shared, const void *global) {
    using namespace emulator;
    const uintptr_t both =
        reinterpret_cast<uintptr_t>(shared) | reinterpret_cast<uintptr_t>(global);
    if (code_architecture < 80 || both % sizeof(uint4) != 0 ||
        !is_shared_range(shared, sizeof(uint4))) {
        device_fault = refuse(cudaErrorIllegalAddress,
                              "cp.async needs sm_80, and 16 aligned bytes of shared memory");
        return;
    }
    pending_copies().push_back({static_cast<uint4 *>(shared), *static_cast<const uint4 *>(global)});
    std::memset(shared, NAN_BYTE, sizeof(uint4));
}

void wait_for_copies() {
    for (const emulator::Copy &copy : emulator::pending_copies()) *copy.destination = copy.pack;
    emulator::pending_copies().clear();
}
