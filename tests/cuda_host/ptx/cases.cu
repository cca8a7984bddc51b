/* cases.cu: tests of the interpreter itself, for test_interpreter.sh. With no argument it runs one
 * function as nvcc compiled it and as the host's compiler did, and compares them. With a fault's
 * name it runs a kernel that has that fault. */
#include <cmath>
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <string>
#include <vector>

namespace {

constexpr unsigned THREADS = 96, BLOCKS = 40, COUNT = THREADS * BLOCKS;
constexpr int WHOLES = 16, REALS = 12;

struct Answers {
    uint64_t wholes[WHOLES];
    float reals[REALS];
};

#ifdef __CUDA_ARCH__
#define EITHER(device, host) (device)
#else
#define EITHER(device, host) (host)
#endif

__host__ __device__ uint64_t scramble(uint64_t x) {
    x = (x + 1) * 0x9E3779B97F4A7C15u;
    return (x ^ x >> 29) * 0xBF58476D1CE4E5B9u;
}

/* Lanes part at every turn of this. */
__host__ __device__ uint64_t wander(uint32_t x) {
    uint64_t trail = 0;
    for (; x > 1; trail = trail * 3 + x) {
        switch (x % 5) {
        case 0: x /= 5; break;
        case 1: x = x / 2 + 1 - (x < 8); break;
        case 2: x = x / 3; continue;
        case 3: return trail ^ x;
        default: x -= 3;
        }
    }
    return trail;
}

__host__ __device__ Answers answer(unsigned index) {
    const uint64_t a = scramble(index), b = scramble(a) >> index % 64 | 1;
    const int32_t i = int32_t(a >> 20), j = int32_t(b) | 1;
    const uint32_t u = uint32_t(i), v = uint32_t(j), shift = index % 32;
    const float x = float(i) / float(1 << 27), y = float(v % 1000 + 1) / 64;
    return {
        {uint64_t(i / j) ^ uint64_t(i % j) << 32, u / v + u % v, a / b + a % b,
         uint64_t(int64_t(a) / int64_t(b)), uint64_t(int64_t(i) * j) + uint64_t{u} * v,
         EITHER(__umul64hi(a, b), uint64_t(__uint128_t(a) * b >> 64)),
         uint64_t(i >> shift) + (u >> shift) + (a << index % 64) +
             uint64_t(int64_t(a) >> index % 64),
         uint64_t(int8_t(a) * int16_t(b) + uint8_t(a >> 8) * uint16_t(b >> 8)),
         uint64_t(
             EITHER(__popcll(a) + 64 * __clzll(int64_t(b)) + 4096 * __ffs(i),
                    __builtin_popcountll(a) + 64 * __builtin_clzll(b) + 4096 * __builtin_ffs(i))),
         EITHER(__byte_perm(u, 0, 0x0123), __builtin_bswap32(u)),
         u << shift | u >> (32 - shift) % 32,
         uint64_t(i < j ? i : j) + (u > v ? u : v) + uint64_t(i < 0 ? -int64_t(i) : i), wander(u),
         uint64_t(int(x * 100) + int(floorf(x)) * 1000 + int64_t(roundf(x * 4)) * 100000),
         __bfloat16_as_ushort(__float2bfloat16(x)),
         uint64_t(x < y) + 2 * !(x >= y - 8) + 4 * (a < b)},
        {expf(x), logf(y), tanhf(x), erff(x), sqrtf(y), x / y, cosf(x), fmaxf(x, y) - fminf(x, -y),
         log1pf(y), powf(y, x / 8), float(double(x) * y / 3), float(int64_t(a)) + float(u)}};
}

__global__ void answer_kernel(Answers *answers) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    answers[index] = answer(index);
}

/* Thread t gets what thread t ^ 32 copied from `words`, and what its warp makes of those. */
template <bool WAITS> __global__ void exchange_kernel(unsigned *words) {
    __shared__ unsigned staged[64];
    __pipeline_memcpy_async(&staged[threadIdx.x], &words[threadIdx.x], sizeof(unsigned));
    __pipeline_commit();
    if (WAITS) __pipeline_wait_prior(0);
    __syncthreads();
    const unsigned own = staged[threadIdx.x ^ 32];
    words[threadIdx.x] = own;
    words[64 + threadIdx.x] = __shfl_up_sync(~0u, own, 1, 16) +
                              100 * __shfl_down_sync(~0u, own, 2) +
                              10000 * __shfl_sync(~0u, own, 3, 8);
    words[128 + threadIdx.x] = __ballot_sync(~0u, own % 4 == 0) + __all_sync(~0u, own > 31);
}

__global__ void overrun_kernel(unsigned *words) { words[3 * blockDim.x + threadIdx.x] = 0; }
__global__ void misaligned_kernel(unsigned *words) { *reinterpret_cast<uint4 *>(words + 1) = {}; }
__global__ void unknown_kernel(unsigned *words) {
    asm volatile("sad.u32 %0, %0, 1, 2;" : "+r"(words[0]));
}
__global__ void divergent_kernel(unsigned *words) {
    if (threadIdx.x % 2) words[threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x, 1);
    __syncthreads();
}

/* On memory that starts as `values`, and is left there. */
template <typename T>
bool run(void (*kernel)(T *), unsigned blocks, unsigned threads, std::vector<T> &values) {
    cudaLaunchConfig_t config = {blocks, threads};
    const size_t bytes = values.size() * sizeof(T);
    T *memory;
    return !cudaStreamCreateWithFlags(&config.stream, cudaStreamNonBlocking) &&
           !cudaMalloc(&memory, bytes) &&
           !cudaMemcpyAsync(memory, values.data(), bytes, cudaMemcpyHostToDevice, config.stream) &&
           !cudaLaunchKernelEx(&config, kernel, memory) &&
           !cudaMemcpyAsync(values.data(), memory, bytes, cudaMemcpyDeviceToHost, config.stream);
}

bool differs(const char *what, int which, unsigned index) {
    std::fprintf(stderr, "%s %d differs for thread %u\n", what, which, index);
    return false;
}

bool arithmetic_agrees() {
    std::vector<Answers> got(COUNT);
    if (!run(answer_kernel, BLOCKS, THREADS, got)) return false;
    for (unsigned index = 0; index < COUNT; index++) {
        const Answers want = answer(index);
        for (int i = 0; i < WHOLES; i++)
            if (got[index].wholes[i] != want.wholes[i]) return differs("whole", i, index);
        for (int i = 0; i < REALS; i++)
            if (!(std::fabs(got[index].reals[i] - want.reals[i]) <=
                  1e-6f * std::fabs(want.reals[i])))
                return differs("real", i, index);
    }
    return true;
}

bool exchange_agrees(void (*kernel)(unsigned *)) {
    std::vector<unsigned> words(3 * 64);
    for (unsigned t = 0; t < 64; t++) words[t] = t;
    if (!run(kernel, 1, 64, words)) return false;
    for (unsigned t = 0; t < 64; t++) {
        const unsigned own = t ^ 32,
                       want[] = {own,
                                 own - (t % 16 > 0) + 100 * (t % 32 < 30 ? own + 2 : own) +
                                     10000 * (own / 8 * 8 + 3),
                                 0x11111111u + (t < 32)};
        for (int i = 0; i < 3; i++)
            if (words[64 * i + t] != want[i]) return differs("word", i, t);
    }
    return true;
}

} // namespace

int main(int argc, char **argv) {
    const std::string fault = argc > 1 ? argv[1] : "";
    if (cudaSetDevice(0)) return 1;
    if (fault.empty()) return !(arithmetic_agrees() && exchange_agrees(exchange_kernel<true>));
    return !exchange_agrees(fault == "overrun"      ? overrun_kernel
                            : fault == "misaligned" ? misaligned_kernel
                            : fault == "unknown"    ? unknown_kernel
                            : fault == "divergent"  ? divergent_kernel
                                                    : exchange_kernel<false>);
}
