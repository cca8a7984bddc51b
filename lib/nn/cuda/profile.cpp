#include "nn/cuda/profile.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "nn/cuda/blas.h"

struct KernelTotals {
    long launches;
    double bytes, flops, time_ms;
};

struct Timing {
    cudaEvent_t begun, ended;
    Cost cost;
};

struct Profile {
    FILE *file;
    bool running;
    /* Read in bulk: waiting after each launch would add the host's delay to the next one's time. */
    std::vector<Timing> timings;
    size_t unread;
    std::map<std::string, KernelTotals> kernels;
};

namespace {

constexpr size_t MAX_UNREAD = 2048;

void read_timings(Gpu &gpu) {
    Profile &profile = *gpu.profile;
    gpu_wait(gpu);
    for (size_t i = 0; i < profile.unread; i++) {
        const Timing &timing = profile.timings[i];
        float time_ms = 0;
        if (!gpu_check(gpu, cudaEventElapsedTime(&time_ms, timing.begun, timing.ended), "timing"))
            break;
        KernelTotals &totals = profile.kernels[timing.cost.name];
        totals.launches++;
        totals.bytes += timing.cost.bytes;
        totals.flops += timing.cost.flops;
        totals.time_ms += time_ms;
    }
    profile.unread = 0;
}

bool is_timing(const Gpu &gpu) { return gpu.profile && gpu.profile->running && gpu.status == OK; }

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
        const Matmul product = {{random, type, side}, square, transposed(square), side, side, side};
        auto &kernels = gpu.profile->kernels;
        for (int repeat = 0; repeat < 4; repeat++) {
            gpu.profile->running = repeat > 0; /* The first round warms up. */
            be->kernels.initialize(be, random, count, {INIT_UNIFORM, 1}, 1, 0);
            be->kernels.copy(be, &copy);
            blas_multiply(gpu, "product", product);
        }
        gpu.profile->running = false;
        read_timings(gpu);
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
    gpu.profile = new Profile{file, false, std::vector<Timing>(MAX_UNREAD), 0, {}};
    for (Timing &timing : gpu.profile->timings)
        for (cudaEvent_t *event : {&timing.begun, &timing.ended})
            gpu_check(gpu, cudaEventCreateWithFlags(event, cudaEventDefault), "creating an event");
    if (gpu.status == OK) measure_ceilings(gpu);
}

void profile_run(Gpu &gpu, void (*body)(void *), void *context) {
    gpu.profile->running = true;
    body(context);
    gpu.profile->running = false;
}

void profile_begin(Gpu &gpu) {
    if (!is_timing(gpu)) return;
    const Timing &timing = gpu.profile->timings[gpu.profile->unread];
    gpu_check(gpu, cudaEventRecord(timing.begun, gpu.stream), "timing");
}

void profile_end(Gpu &gpu, const Cost &cost) {
    if (!is_timing(gpu)) return;
    Timing &timing = gpu.profile->timings[gpu.profile->unread++];
    timing.cost = cost;
    gpu_check(gpu, cudaEventRecord(timing.ended, gpu.stream), "timing");
    if (gpu.profile->unread == MAX_UNREAD) read_timings(gpu);
}

void profile_close(Gpu &gpu) {
    if (!gpu.profile) return;
    Profile &profile = *gpu.profile;
    read_timings(gpu);
    for (const auto &[name, totals] : profile.kernels)
        std::fprintf(profile.file,
                     "{\"kernel\": \"%s\", \"launches\": %ld, \"bytes\": %.0f, \"flops\": %.0f, "
                     "\"time_ms\": %.4f}\n",
                     name.c_str(), totals.launches, totals.bytes, totals.flops, totals.time_ms);
    std::fclose(profile.file);
    for (const Timing &timing : profile.timings)
        for (cudaEvent_t event : {timing.begun, timing.ended})
            if (event) cudaEventDestroy(event);
    delete gpu.profile;
}
