#include "nn/cuda/profile.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "nn/cuda/blas.h"

struct KernelTotals {
    long launches;
    double bytes, flops, time_ms;
};

struct Profile {
    FILE *file;
    cudaEvent_t begun, ended;
    std::map<std::string, KernelTotals> kernels;
};

namespace {

/* A large copy and a large product, sized to the card: the limits against which to read the other
 * rows. */
void measure_ceilings(Gpu &gpu) {
    Backend *be = &gpu.backend;
    const ElementType type = be->activation_type;
    const size_t side = 64 * size_t(gpu.processors), count = side * side;
    float *random = static_cast<float *>(be->device.allocate(be, count * sizeof(float)));
    void *operand = be->device.allocate(be, count * type_bytes(type));
    if (random && operand) {
        /* Products of zeros run faster than real ones. */
        be->kernels.initialize(be, random, count, {INIT_UNIFORM, 1}, 1, 0);
        const CopyArgs copy = {operand, random, type, TYPE_F32, 1, count, count, count, false};
        const Matrix square = {operand, type, side};
        const Product product = {
            {random, type, side}, square, transposed(square), side, side, side};
        auto &kernels = gpu.profile->kernels;
        for (int repeat = 0; repeat < 4; repeat++) {
            if (repeat == 1) kernels.clear(); /* The first round warms up. */
            be->kernels.initialize(be, random, count, {INIT_UNIFORM, 1}, 1, 0);
            be->kernels.copy(be, &copy);
            blas_multiply(gpu, "product", product);
        }
        kernels = {{"ceiling: copy", kernels["copy"]}, {"ceiling: product", kernels["product"]}};
    }
    be->device.release(be, random);
    be->device.release(be, operand);
}

} // namespace

void profile_open(Gpu &gpu) {
    const char *path = std::getenv("PLYKILN_CUDA_PROFILE");
    if (!path || !*path) return;
    FILE *file = std::fopen(path, "a");
    if (!file)
        return gpu_fail(gpu, ERR_IO, "PLYKILN_CUDA_PROFILE: %s: %s", path, std::strerror(errno));
    gpu.profile = new Profile{file, nullptr, nullptr, {}};
    gpu_check(gpu, cudaEventCreateWithFlags(&gpu.profile->begun, cudaEventDefault),
              "creating an event");
    gpu_check(gpu, cudaEventCreateWithFlags(&gpu.profile->ended, cudaEventDefault),
              "creating an event");
    if (gpu.status == OK) measure_ceilings(gpu);
}

void profile_begin(Gpu &gpu) {
    if (gpu.profile) gpu_check(gpu, cudaEventRecord(gpu.profile->begun, gpu.stream), "timing");
}

void profile_end(Gpu &gpu, const Cost &cost) {
    if (!gpu.profile) return;
    Profile &profile = *gpu.profile;
    float time_ms = 0;
    if (!gpu_check(gpu, cudaEventRecord(profile.ended, gpu.stream), "timing") ||
        !gpu_wait_for(gpu, profile.ended) ||
        !gpu_check(gpu, cudaEventElapsedTime(&time_ms, profile.begun, profile.ended), "timing"))
        return;
    KernelTotals &totals = profile.kernels[cost.name];
    totals.launches++;
    totals.bytes += cost.bytes;
    totals.flops += cost.flops;
    totals.time_ms += time_ms;
}

void profile_close(Gpu &gpu) {
    if (!gpu.profile) return;
    Profile &profile = *gpu.profile;
    for (const auto &[name, totals] : profile.kernels)
        std::fprintf(profile.file,
                     "{\"kernel\": \"%s\", \"launches\": %ld, \"bytes\": %.0f, \"flops\": %.0f, "
                     "\"time_ms\": %.4f}\n",
                     name.c_str(), totals.launches, totals.bytes, totals.flops, totals.time_ms);
    std::fclose(profile.file);
    if (profile.begun) cudaEventDestroy(profile.begun);
    if (profile.ended) cudaEventDestroy(profile.ended);
    delete gpu.profile;
}
