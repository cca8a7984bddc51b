/* memory.cpp: device and pinned memory. Device memory starts as NaN, ends in a guard page, and is
 * mapped only while the device works, so that the host faults if it follows a device pointer. */
#include <map>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#include "card.h"
#include "ledger.h"

namespace emulator {
namespace {

constexpr size_t ALIGNMENT = 256;

enum class Place { PAGEABLE, PINNED, DEVICE };

struct Allocation {
    Place place;
    size_t bytes;
    char *pages; /* Those that hold the data; a guard page lies on either side. */
    size_t page_bytes;
};

std::map<const char *, Allocation> allocations;
size_t device_bytes_in_use;

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }
size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Only its start, because changing the protection of whole large buffers would take most of a
 * test's time. */
void protect(const Allocation &allocation, int access) {
    constexpr size_t WATCHED_BYTES = 256 << 10;
    mprotect(allocation.pages, std::min(allocation.page_bytes, WATCHED_BYTES), access);
}

size_t device_capacity() { return card().memory_bytes; }

Place place_of(const void *memory, size_t bytes) {
    const char *first = static_cast<const char *>(memory);
    auto found = allocations.upper_bound(first);
    if (found == allocations.begin()) return Place::PAGEABLE;
    --found;
    const size_t offset = static_cast<size_t>(first - found->first), size = found->second.bytes;
    return offset <= size && bytes <= size - offset ? found->second.place : Place::PAGEABLE;
}

cudaError_t allocate(Place place, void **memory, size_t bytes) {
    *memory = nullptr;
    if (const cudaError_t error = refuse_during_capture("an allocation")) return error;
    if (bytes == 0) return cudaSuccess;
    if (place == Place::DEVICE &&
        bytes > device_capacity() - std::min(device_capacity(), device_bytes_in_use))
        return refuse(cudaErrorMemoryAllocation, "out of device memory");
    const size_t page_bytes = round_up(bytes, page_size());
    void *mapping = mmap(nullptr, page_bytes + 2 * page_size(), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return refuse(cudaErrorMemoryAllocation, "out of host memory");

    char *pages = static_cast<char *>(mapping) + page_size();
    char *data = pages + page_bytes - round_up(bytes, ALIGNMENT);
    mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
    if (!is_dry_run()) std::memset(pages, NAN_BYTE, page_bytes);
    ASAN_POISON_MEMORY_REGION(pages, page_bytes);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    allocations[data] = {place, bytes, pages, page_bytes};
    if (place == Place::DEVICE) {
        protect(allocations[data], PROT_NONE);
        device_bytes_in_use += bytes;
    }
    *memory = data;
    return cudaSuccess;
}

cudaError_t release(Place place, void *memory) {
    if (const cudaError_t error = refuse_during_capture("freeing memory")) return error;
    if (!memory) return cudaSuccess;
    const auto found = allocations.find(static_cast<const char *>(memory));
    if (found == allocations.end() || found->second.place != place)
        return refuse(cudaErrorInvalidValue, "%p was not allocated by the matching call", memory);
    finish_all_streams();
    const Allocation &allocation = found->second;
    if (place == Place::DEVICE) device_bytes_in_use -= allocation.bytes;
    ASAN_UNPOISON_MEMORY_REGION(allocation.pages, allocation.page_bytes);
    munmap(allocation.pages - page_size(), allocation.page_bytes + 2 * page_size());
    allocations.erase(found);
    return device_fault;
}

bool is_mapped(uintptr_t address) {
    unsigned char resident;
    return mincore(reinterpret_cast<void *>(address / page_size() * page_size()), 1, &resident) ==
           0;
}

Operation copy_operation(size_t bytes, cudaMemcpyKind kind) {
    if (kind == cudaMemcpyDeviceToDevice) return {"copy", 2 * double(bytes)};
    return {kind == cudaMemcpyHostToDevice ? "upload" : "download", double(bytes)};
}

cudaError_t enqueue_copy(void *dst, const void *src, size_t bytes, cudaMemcpyKind kind,
                         cudaStream_t stream) {
    return enqueue_operation(stream, copy_operation(bytes, kind),
                             [=](Operation &) { std::memcpy(dst, src, bytes); });
}

/* Ordinary host memory is read before the call returns, and written by a call that waits. */
cudaError_t copy_pageable(void *dst, const void *src, size_t bytes, cudaMemcpyKind kind,
                          cudaStream_t stream) {
    if (is_capturing(stream)) return refuse_during_capture("a copy with pageable memory");
    if (kind == cudaMemcpyHostToDevice) {
        std::vector<char> staged(static_cast<const char *>(src),
                                 static_cast<const char *>(src) + bytes);
        return enqueue_operation(stream, copy_operation(bytes, kind),
                                 [dst, data = std::move(staged)](Operation &) {
                                     std::memcpy(dst, data.data(), data.size());
                                 });
    }
    if (const cudaError_t error = enqueue_copy(dst, src, bytes, kind, stream)) return error;
    return cudaStreamSynchronize(stream);
}

} // namespace

bool is_device_range(const void *memory, size_t bytes) {
    return place_of(memory, bytes) == Place::DEVICE;
}

std::pair<const void *, size_t> device_allocation_at(const void *memory) {
    auto found = allocations.upper_bound(static_cast<const char *>(memory));
    if (found == allocations.begin() || (--found)->second.place != Place::DEVICE) return {};
    return {found->first, found->second.bytes};
}

void set_device_memory_accessible(bool accessible) {
    static bool is_accessible;
    if (accessible == is_accessible) return;
    is_accessible = accessible;
    for (const auto &[data, allocation] : allocations)
        if (allocation.place == Place::DEVICE)
            protect(allocation, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

cudaError_t check_pointer_argument(const void *pointer) {
    const Lock lock;
    if (!pointer || is_device_range(pointer, 0)) return cudaSuccess;
    return refuse(cudaErrorInvalidValue, "a kernel was given %p, which is not device memory",
                  pointer);
}

/* A struct does not say which members are pointers, so any word that addresses mapped memory counts
 * as one. Linux puts heaps and stacks far above what a pair of sizes can spell. */
cudaError_t check_struct_argument(const void *argument, size_t bytes) {
    constexpr uint64_t LOWEST_POINTER = uint64_t{0x5000} << 32;
    for (size_t offset = 0; offset < bytes; offset += sizeof(void *)) {
        const void *word;
        std::memcpy(&word, static_cast<const char *>(argument) + offset, sizeof word);
        const uintptr_t address = reinterpret_cast<uintptr_t>(word);
        if (address < LOWEST_POINTER || !is_mapped(address)) continue;
        if (const cudaError_t error = check_pointer_argument(word)) return error;
    }
    return cudaSuccess;
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    const Lock lock;
    return allocate(Place::DEVICE, memory, bytes);
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    const Lock lock;
    return allocate(Place::PINNED, memory, bytes);
}

cudaError_t cudaFree(void *memory) {
    const Lock lock;
    return release(Place::DEVICE, memory);
}

cudaError_t cudaFreeHost(void *memory) {
    const Lock lock;
    return release(Place::PINNED, memory);
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    const Lock lock;
    *total_bytes = device_capacity();
    *free_bytes = *total_bytes - std::min(*total_bytes, device_bytes_in_use);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const Lock lock;
    if (bytes == 0) return cudaSuccess;
    const Place to = place_of(dst, bytes), from = place_of(src, bytes);
    if ((to == Place::DEVICE) != (kind != cudaMemcpyDeviceToHost) ||
        (from == Place::DEVICE) != (kind != cudaMemcpyHostToDevice))
        return refuse(cudaErrorInvalidValue,
                      "a copy of %zu bytes overruns a buffer or goes the wrong way", bytes);
    if (to == Place::PAGEABLE || from == Place::PAGEABLE)
        return copy_pageable(dst, src, bytes, kind, stream);
    if (dst < static_cast<const char *>(src) + bytes && src < static_cast<char *>(dst) + bytes)
        return refuse(cudaErrorInvalidValue, "a copy between ranges that overlap");
    return enqueue_copy(dst, src, bytes, kind, stream);
}

cudaError_t cudaMemsetAsync(void *dst, int value, size_t bytes, cudaStream_t stream) {
    const Lock lock;
    if (bytes == 0) return cudaSuccess;
    if (!is_device_range(dst, bytes))
        return refuse(cudaErrorInvalidValue, "setting %zu bytes that are not all device memory",
                      bytes);
    return enqueue_operation(stream, {"memset", double(bytes)},
                             [=](Operation &) { std::memset(dst, value, bytes); });
}
