/* device.cpp: the simulated card: its properties, its errors, and the launches that it would
 * refuse. */
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "card.h"
#include "ledger.h"

namespace emulator {
namespace {

std::recursive_mutex mutex;
std::map<const void *, size_t> granted_shared_bytes; /* By kernel. */

bool fits(dim3 shape, dim3 limit) {
    return shape.x && shape.y && shape.z && shape.x <= limit.x && shape.y <= limit.y &&
           shape.z <= limit.z;
}

int device_count() { return static_cast<int>(setting("PLYKILN_STANDIN_DEVICES", 1)); }

cudaError_t check_device(int device) {
    if (device >= 0 && device < device_count()) return cudaSuccess;
    return refuse(cudaErrorInvalidDevice, "there is no device %d", device);
}

} // namespace

cudaError_t device_fault;
int device_architecture, code_architecture;
thread_local int current_device;

Lock::Lock() : lock_guard(mutex) {}

long setting(const char *name, long fallback) {
    const char *text = std::getenv(name);
    return text && *text ? std::strtol(text, nullptr, 10) : fallback;
}

cudaError_t refuse(cudaError_t error, const char *format, ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* Running out of memory is no misuse, and the caller has its own words for it. */
    if (error != cudaErrorMemoryAllocation) std::fprintf(stderr, "CUDA emulator: %s\n", reason);
    return error;
}

Card card() {
    const int arch = device_architecture;
    const size_t shared_kib = arch == 75                  ? 64
                              : arch == 80                ? 163
                              : arch == 90 || arch == 100 ? 227
                                                          : 99;
    /* So few processors that small tensors already make a grid-stride loop go round again. */
    return {arch, int(setting("PLYKILN_STANDIN_PROCESSORS", 1)),
            size_t(setting("PLYKILN_STANDIN_MEMORY_MIB", 8192)) << 20, shared_kib << 10};
}

cudaError_t check_launch(const cudaLaunchConfig_t &config, const void *kernel,
                         size_t static_shared_bytes) {
    const dim3 grid = config.gridDim, block = config.blockDim;
    if (!fits(grid, dim3(0x7fffffff, 65535, 65535)))
        return refuse(cudaErrorInvalidConfiguration, "a grid of %u x %u x %u blocks", grid.x,
                      grid.y, grid.z);
    if (!fits(block, dim3(1024, 1024, 64)) || block.x * block.y * block.z > 1024)
        return refuse(cudaErrorInvalidConfiguration, "a block of %u x %u x %u threads", block.x,
                      block.y, block.z);
    const auto granted = granted_shared_bytes.find(kernel);
    if (config.dynamicSmemBytes > (granted != granted_shared_bytes.end()
                                       ? granted->second
                                       : DEFAULT_SHARED_BYTES - static_shared_bytes))
        return refuse(cudaErrorInvalidValue, "%zu bytes of shared memory", config.dynamicSmemBytes);
    return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   std::function<void()> thread_body) {
    const Lock lock;
    if (const cudaError_t error = check_launch(config, kernel, 0)) return error;
    return enqueue_operation(
        config.stream, {"kernel", 0},
        [config, body = std::move(thread_body)](Operation &) { run_grid(config, body); });
}

} // namespace emulator

using namespace emulator;

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorNoKernelImageForDevice: return "no kernel image is available";
    case cudaErrorNoDevice: return "no CUDA-capable device is detected";
    default: return "refused by the emulator";
    }
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = device_count();
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
    const Lock lock;
    if (const cudaError_t error = check_device(device)) return error;
    current_device = device;
    device_architecture = static_cast<int>(setting("PLYKILN_STANDIN_ARCH", 90));
    code_architecture = static_cast<int>(setting("PLYKILN_STANDIN_BUILT_FOR", device_architecture));
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, void (*)()) {
    const Lock lock;
    attributes->ptxVersion = code_architecture;
    return code_architecture <= device_architecture ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    const Lock lock;
    if (const cudaError_t error = check_device(device)) return error;
    describe_card(*properties);
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    const Lock lock;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (size_t(value) > card().shared_bytes)
        return refuse(cudaErrorInvalidValue, "this card cannot grant %d bytes of shared memory",
                      value);
    granted_shared_bytes[kernel] = size_t(value);
    return cudaSuccess;
}
