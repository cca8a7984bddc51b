/* gpu.cpp: faults and waiting. */
#include "nn/cuda/gpu.h"

#include <cstdarg>
#include <cstdio>
#include <sched.h>

#include "nn/cuda/group.h"

Gpu &gpu_of(Backend *be) {
    Gpu &gpu = *static_cast<Gpu *>(be->state);
    gpu_check(gpu, cudaSetDevice(gpu.device), "selecting the GPU");
    return gpu;
}

void gpu_fail(Gpu &gpu, Status status, const char *format, ...) {
    if (gpu.status != OK) return;
    gpu.status = status;
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(gpu.error.message, sizeof gpu.error.message, format, arguments);
    va_end(arguments);
}

bool gpu_check(Gpu &gpu, cudaError_t result, const char *what) {
    if (result != cudaSuccess)
        gpu_fail(gpu, result == cudaErrorMemoryAllocation ? ERR_MEMORY : ERR_DEVICE,
                 "GPU %d: %s: %s", gpu.device, what, cudaGetErrorString(result));
    return gpu.status == OK;
}

Status gpu_report(const Gpu &gpu, Error *err) {
    if (gpu.status != OK && err) *err = gpu.error;
    return gpu.status;
}

bool gpu_wait_for(Gpu &gpu, cudaEvent_t event) {
    if (gpu.status != OK) return false;
    if (!gpu.group) return gpu_check(gpu, cudaEventSynchronize(event), "running kernels");
    cudaError_t result;
    while ((result = cudaEventQuery(event)) == cudaErrorNotReady) {
        if (!group_is_healthy(gpu)) return false;
        sched_yield();
    }
    return gpu_check(gpu, result, "running kernels") && group_is_healthy(gpu);
}

bool gpu_wait(Gpu &gpu) {
    return gpu_check(gpu, cudaEventRecord(gpu.idle, gpu.stream), "running kernels") &&
           gpu_wait_for(gpu, gpu.idle);
}
