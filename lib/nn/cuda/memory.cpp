#include "nn/cuda/memory.h"

#include <algorithm>
#include <cstring>

/* Uploads pass through pinned slots in turn, so the host can run several steps ahead of the GPU. */
struct UploadRing {
    static constexpr size_t SLOTS = 64, SLOT_BYTES = 256 << 10;
    void *pinned;
    cudaEvent_t copied[SLOTS];
    size_t next;
};

namespace {

void *allocate(Backend *be, size_t bytes) {
    Gpu &gpu = gpu_of(be);
    void *memory = nullptr;
    const cudaError_t result = cudaMalloc(&memory, std::max<size_t>(bytes, 1));
    /* Having no room is an answer, not a fault. */
    if (result != cudaErrorMemoryAllocation) gpu_check(gpu, result, "allocating memory");
    return result == cudaSuccess ? memory : nullptr;
}

void release(Backend *be, void *memory) {
    Gpu &gpu = gpu_of(be);
    /* cudaFree would wait for ever on a sum with a rank that has died. The process is ending then.
     */
    if (gpu.group && !gpu_wait(gpu)) return;
    gpu_check(gpu, cudaFree(memory), "freeing memory");
}

size_t available_bytes(Backend *be) {
    Gpu &gpu = gpu_of(be);
    size_t free_bytes = 0, total_bytes = 0;
    gpu_check(gpu, cudaMemGetInfo(&free_bytes, &total_bytes), "asking for the free memory");
    return free_bytes;
}

void upload(Backend *be, void *device, const void *host, size_t bytes) {
    Gpu &gpu = gpu_of(be);
    UploadRing &ring = *gpu.uploads;
    for (size_t offset = 0; offset < bytes; offset += UploadRing::SLOT_BYTES) {
        const size_t slot = ring.next++ % UploadRing::SLOTS,
                     part = std::min(UploadRing::SLOT_BYTES, bytes - offset);
        char *staged = static_cast<char *>(ring.pinned) + slot * UploadRing::SLOT_BYTES;
        char *destination = static_cast<char *>(device) + offset;
        if (!gpu_wait_for(gpu, ring.copied[slot])) return;
        std::memcpy(staged, static_cast<const char *>(host) + offset, part);
        gpu_check(gpu,
                  cudaMemcpyAsync(destination, staged, part, cudaMemcpyHostToDevice, gpu.stream),
                  "uploading");
        gpu_check(gpu, cudaEventRecord(ring.copied[slot], gpu.stream), "uploading");
    }
}

void download(Backend *be, void *host, const void *device, size_t bytes) {
    Gpu &gpu = gpu_of(be);
    /* The copy itself blocks, and would never notice that another rank has died. */
    if (!gpu_wait(gpu)) return;
    gpu_check(gpu, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, gpu.stream),
              "downloading");
    gpu_wait(gpu);
}

void clear(Backend *be, void *device, size_t bytes) {
    Gpu &gpu = gpu_of(be);
    if (gpu.status != OK) return;
    profile_begin(gpu);
    gpu_check(gpu, cudaMemsetAsync(device, 0, bytes, gpu.stream), "clearing memory");
    profile_end(gpu, {"clear", double(bytes), 0});
}

} // namespace

void memory_open(Gpu &gpu) {
    Device &device = gpu.backend.device;
    device.allocate = allocate;
    device.release = release;
    device.available_bytes = available_bytes;
    device.upload = upload;
    device.download = download;
    device.clear = clear;

    UploadRing &ring = *(gpu.uploads = new UploadRing{});
    gpu_check(gpu, cudaMallocHost(&ring.pinned, UploadRing::SLOTS * UploadRing::SLOT_BYTES),
              "pinning host memory");
    for (cudaEvent_t &event : ring.copied)
        gpu_check(gpu, cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                  "creating an event");

    void *scratch = nullptr;
    gpu.scratch_bytes = std::max<size_t>(4 << 20, size_t(gpu.processors) * (256 << 10));
    gpu_check(gpu, cudaMalloc(&scratch, gpu.scratch_bytes), "allocating scratch memory");
    gpu.scratch = static_cast<float *>(scratch);
}

void memory_close(Gpu &gpu) {
    if (!gpu.uploads) return;
    cudaFree(gpu.scratch);
    cudaFreeHost(gpu.uploads->pinned);
    for (cudaEvent_t event : gpu.uploads->copied)
        if (event) cudaEventDestroy(event);
    delete gpu.uploads;
}
