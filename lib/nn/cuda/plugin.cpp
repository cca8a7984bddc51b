/* plugin.cpp: the one exported symbol, which opens a GPU as a back end. */
#include <cstdio>

#include "nn/cuda/blas.h"
#include "nn/cuda/group.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/probe.h"
#include "nn/cuda/kernels/staging.h"
#include "nn/cuda/memory.h"
#include "nn/cuda/profile.h"
#include "nn/cuda/recording.h"

namespace {

constexpr int OLDEST_ARCHITECTURE = 75, OLDEST_WITH_BF16 = 80;

Status sync(Backend *be, Error *err) {
    Gpu &gpu = gpu_of(be);
    gpu_wait(gpu);
    return gpu_report(gpu, err);
}

void destroy(Gpu &gpu) {
    const auto no_captures = recording_exclude_captures();
    profile_close(gpu);
    group_close(gpu);
    blas_close(gpu);
    staging_close(gpu);
    memory_close(gpu);
    if (gpu.idle) cudaEventDestroy(gpu.idle);
    if (gpu.stream) cudaStreamDestroy(gpu.stream);
    delete &gpu;
}

void close(Backend *be) {
    Gpu &gpu = gpu_of(be);
    gpu_wait(gpu);
    destroy(gpu);
}

bool choose_device(Gpu &gpu, int wanted) {
    int count = 0;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        gpu_fail(gpu, ERR_DEVICE, "there is no NVIDIA driver, or it is too old for CUDA %d",
                 CUDART_VERSION / 1000);
    else if (result != cudaSuccess || count == 0)
        gpu_fail(gpu, ERR_DEVICE, "%s", cudaGetErrorString(result ? result : cudaErrorNoDevice));
    if (gpu.status != OK) return false;
    gpu.device = wanted % count;
    return gpu_check(gpu, cudaSetDevice(gpu.device), "selecting the GPU");
}

int architecture_of(const cudaDeviceProp &card) { return 10 * card.major + card.minor; }

/* Finds the architecture that the code for this card was compiled for. */
bool find_code(Gpu &gpu, const cudaDeviceProp &card, int *compiled_for) {
    const int architecture = architecture_of(card);
    if (architecture < OLDEST_ARCHITECTURE)
        gpu_fail(gpu, ERR_DEVICE, "%s is sm_%d, and the oldest GPU supported is sm_%d", card.name,
                 architecture, OLDEST_ARCHITECTURE);
    else if (const cudaError_t result = probe_code_architecture(compiled_for))
        gpu_fail(gpu, ERR_DEVICE, "%s cannot run this build's kernels (%s); run make CUDA_ARCHS=%d",
                 card.name, cudaGetErrorString(result), architecture);
    return gpu.status == OK;
}

bool choose_precision(Gpu &gpu, const cudaDeviceProp &card, int compiled_for, Precision wanted) {
    const int architecture = architecture_of(card);
    if (wanted == PRECISION_BF16 && architecture < OLDEST_WITH_BF16)
        gpu_fail(gpu, ERR_DEVICE, "%s is sm_%d, and bf16 needs sm_%d; use precision fp32 or auto",
                 card.name, architecture, OLDEST_WITH_BF16);
    else if (wanted == PRECISION_BF16 && compiled_for < OLDEST_WITH_BF16)
        gpu_fail(gpu, ERR_DEVICE,
                 "this build is for sm_%d, which has no bf16; run make CUDA_ARCHS=%d", compiled_for,
                 architecture);
    const bool bf16 = wanted != PRECISION_FP32 && compiled_for >= OLDEST_WITH_BF16;
    gpu.backend.activation_type = bf16 ? TYPE_BF16 : TYPE_F32;
    std::snprintf(gpu.backend.description, sizeof gpu.backend.description, "%.100s, %s", card.name,
                  bf16 ? "bf16" : "fp32");
    return gpu.status == OK;
}

void fill_tables(Gpu &gpu) {
    Backend &be = gpu.backend;
    be.name = "cuda";
    be.threads = 1;
    be.state = &gpu;
    be.collectives = group_collectives();
    be.device.run = recording_run;
    be.device.forget = recording_forget;
    be.device.sync = sync;
    be.device.close = close;
    be.kernels.shares_work = true;
    for (auto install :
         {install_activation, install_attention, install_batchnorm, install_bucket_linear,
          install_combine, install_conv, install_copy, install_initialize, install_inputs,
          install_layernorm, install_linear, install_losses, install_polynomial, install_pool,
          install_scores, install_update})
        install(be.kernels);
}

void start(Gpu &gpu, const BackendOptions &options) {
    cudaDeviceProp card;
    int compiled_for = 0;
    if (!choose_device(gpu, options.gpu) ||
        !gpu_check(gpu, cudaGetDeviceProperties(&card, gpu.device), "reading its properties") ||
        !find_code(gpu, card, &compiled_for) ||
        !choose_precision(gpu, card, compiled_for, options.precision))
        return;
    gpu.processors = card.multiProcessorCount;
    gpu.backend.general = options.general;
    fill_tables(gpu);
    gpu_check(gpu, cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking),
              "creating a stream");
    gpu_check(gpu, cudaEventCreateWithFlags(&gpu.idle, cudaEventDisableTiming),
              "creating an event");
    if (gpu.status == OK) memory_open(gpu);
    if (gpu.status == OK) staging_open(gpu);
    if (gpu.status == OK) blas_open(gpu, card.major);
    if (gpu.status == OK) profile_open(gpu);
}

Status open(const BackendOptions *options, Backend **out, Error *err) {
    Gpu &gpu = *new Gpu{};
    start(gpu, *options);
    const Status status = gpu_report(gpu, err);
    *out = status == OK ? &gpu.backend : nullptr;
    if (status != OK) destroy(gpu);
    return status;
}

} // namespace

extern "C" __attribute__((visibility("default")))
const BackendPlugin plykiln_backend_plugin = {BACKEND_ABI, open};
