/* kernels.cpp: the kernels that nvcc's objects register as they are loaded, and their launches. */
#include <map>
#include <optional>

#include "bridge.h"
#include "execute.h"
#include "tests/cuda_host/emulator/faults.h"
#include "tests/cuda_host/emulator/ledger.h"

using namespace emulator;

namespace ptx {
namespace {

struct Kernel {
    std::string name;
    std::string_view module;
    std::optional<Program> program; /* Decoded when it is first launched. */
};

/* By the address of the kernel's stub on the host. */
std::map<const void *, Kernel> &kernels() {
    static auto &registered = *new std::map<const void *, Kernel>;
    return registered;
}

struct FatBinaryHeader {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
};

struct FatBinaryWrapper {
    uint32_t magic, version;
    const FatBinaryHeader *header;
};

std::string_view ptx_of(const FatBinaryWrapper &wrapper) {
    const FatBinaryHeader &header = *wrapper.header;
    std::string_view text(reinterpret_cast<const char *>(&header) + header.header_bytes,
                          header.body_bytes);
    text.remove_prefix(std::min(text.find("\n.version "), text.size()));
    return text.substr(0, text.find('\0'));
}

void run(const Kernel &kernel, Launch launch, Operation &operation) {
    const bool zeroed = has_zeroed_result(operation.name);
    Traffic traffic;
    if (zeroed || is_keeping_ledger()) launch.traffic = &traffic;
    launch.drops_barrier = [&](int number) {
        return is_barrier_dropped(operation.name) ||
               is_barrier_dropped(operation.name + ":" + std::to_string(number));
    };
    try {
        execute(*kernel.program, launch);
    } catch (const Fault &fault) {
        device_fault =
            refuse(cudaErrorLaunchFailure, "%s: %s", operation.name.c_str(), fault.what());
    }
    if (zeroed) traffic.for_each_written([](uint8_t &byte) { byte = 0; });
    operation.seen_bytes = traffic.bytes();
}

} // namespace

cudaError_t launch(const void *stub, dim3 blocks, dim3 threads, size_t shared_bytes,
                   cudaStream_t stream, void *const *arguments) {
    const Lock lock;
    Kernel &kernel = kernels().at(stub);
    try {
        if (!kernel.program) kernel.program = parse_kernel(kernel.module, kernel.name);
    } catch (const Fault &fault) {
        return refuse(cudaErrorLaunchFailure, "%s; in %s", fault.what(), kernel.name.c_str());
    }
    const Program &program = *kernel.program;
    Launch launch = {{blocks, threads, shared_bytes, stream},
                     std::vector<uint8_t>(program.parameter_bytes),
                     nullptr,
                     nullptr};
    if (const cudaError_t error = check_launch(launch.config, stub, program.static_shared_bytes))
        return error;
    if (threads.x * threads.y * threads.z > program.max_threads)
        return refuse(cudaErrorInvalidValue, "more threads than the launch bounds of %s",
                      kernel.name.c_str());
    for (const Extent &parameter : program.parameters)
        std::memcpy(&launch.parameters[parameter.offset], *arguments++, parameter.bytes);
    return enqueue_operation(
        stream, {"kernel", 0, false, kernel.name},
        [&kernel, launch](Operation &operation) { run(kernel, launch, operation); });
}

cudaError_t find_architecture(const void *stub, int *architecture) {
    const std::string_view module = kernels().at(stub).module, label = ".target sm_";
    if (module.empty())
        return refuse(cudaErrorNoKernelImageForDevice, "the library holds no uncompressed PTX");
    *architecture = std::atoi(module.substr(module.find(label) + label.size()).data());
    return *architecture <= device_architecture ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

} // namespace ptx

/* What the code that nvcc generates calls. A module's handle is its wrapper. */
extern "C" {
void *__cudaRegisterFatBinary(void *wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterVar() {}

void __cudaRegisterFunction(const void *module, const void *stub, char *, const char *name) {
    ptx::kernels()[stub] = {name, ptx::ptx_of(*static_cast<const ptx::FatBinaryWrapper *>(module)),
                            std::nullopt};
}

/* Every stub names these, but only a launch with <<< >>> would reach them. */
cudaError_t __cudaPopCallConfiguration() {
    return refuse(cudaErrorInvalidValue, "start kernels with launch()");
}
cudaError_t __cudaGetKernel() { return __cudaPopCallConfiguration(); }
cudaError_t __cudaLaunchKernel() { return __cudaPopCallConfiguration(); }
cudaError_t cudaLaunchKernel() { return __cudaPopCallConfiguration(); }
}
