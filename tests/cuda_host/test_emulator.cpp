/* The emulator must notice what a GPU would punish. Each scenario runs in a process of its own, as
 * faults are sticky, and runs twice: sound, when it must pass, and with its fault planted, when it
 * must not. */
#include <cstdio>
#include <cstdlib>
#include <cublasLt.h>
#include <cuda_bf16.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "base/macros.h"

extern __shared__ unsigned char dynamic_shared[];

namespace {

constexpr int COUNT = 64;
constexpr size_t BYTES = COUNT * sizeof(float);

cudaStream_t stream, side;
cudaEvent_t event;
float *data;

float *device_floats() {
    void *memory = nullptr;
    cudaMalloc(&memory, BYTES);
    return static_cast<float *>(memory);
}

template <typename Kernel, typename... Arguments>
bool run_on(cudaStream_t on, Kernel kernel, Arguments... arguments) {
    const cudaLaunchConfig_t config = {1, COUNT, BYTES, on};
    return cudaLaunchKernelEx(&config, kernel, arguments...) == cudaSuccess;
}

template <typename Kernel, typename... Arguments> bool run(Kernel kernel, Arguments... arguments) {
    return run_on(stream, kernel, arguments...);
}

bool data_is(float value) {
    std::vector<float> got(COUNT);
    return cudaMemcpyAsync(got.data(), data, BYTES, cudaMemcpyDeviceToHost, stream) ==
               cudaSuccess &&
           got == std::vector<float>(COUNT, value);
}

float *shared() { return reinterpret_cast<float *>(dynamic_shared); }
void fill(float *out, float value) { out[threadIdx.x] = value; }
void add_one(float *out) { out[threadIdx.x] += 1; }

void broadcast(float *out, unsigned writer, unsigned width, bool with_barrier) {
    if (threadIdx.x % width == writer) shared()[threadIdx.x / width] = 1;
    if (with_barrier) width > 32 ? __syncthreads() : __syncwarp();
    out[threadIdx.x] = shared()[threadIdx.x / width];
}

bool broadcasts(const char *order, unsigned writer, unsigned width, bool with_barrier) {
    setenv("PLYKILN_STANDIN_ORDER", order, 1);
    return run(broadcast, data, writer, width, with_barrier) && data_is(1);
}

bool join(cudaStream_t follower, cudaStream_t leader) {
    return cudaEventRecord(event, leader) == cudaSuccess &&
           cudaStreamWaitEvent(follower, event) == cudaSuccess;
}

/* Captures the work and replays it once. */
template <typename Work> bool replayed(Work work, unsigned long long flags = 0) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    work();
    return cudaStreamEndCapture(stream, &graph) == cudaSuccess &&
           cudaGraphInstantiateWithFlags(&executable, graph, flags) == cudaSuccess &&
           cudaGraphLaunch(executable, stream) == cudaSuccess;
}

/* [1 3 5; 2 4 6] times its own transpose, in column-major order. */
bool multiplies(int leading, cudaDataType second_type, cublasOperation_t second = CUBLAS_OP_T) {
    const float matrix[9] = {1, 2, 3, 4, 5, 6}, one = 1, zero = 0;
    float *in = device_floats(), got[4];
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    cudaMemcpyAsync(in, matrix, sizeof matrix, cudaMemcpyHostToDevice, stream);
    return cublasGemmEx(handle, CUBLAS_OP_N, second, 2, 2, 3, &one, in, CUDA_R_32F, 2, in,
                        second_type, leading, &zero, data, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F,
                        CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_SUCCESS &&
           cudaMemcpyAsync(got, data, sizeof got, cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
           got[0] == 35 && got[1] == 44 && got[2] == 44 && got[3] == 56;
}

/* 2 [3 3] + 1, where the 2 lies 16 bytes into its buffer. */
bool multiplies_with_bias(uint32_t promised_alignment) {
    const float values[9] = {3, 3, 0, 0, 2, 0, 0, 0, 1}, one = 1, zero = 0;
    float *in = device_floats(), *bias = in + 8, got[2];
    cudaMemcpyAsync(in, values, sizeof values, cudaMemcpyHostToDevice, stream);
    cublasHandle_t blas;
    cublasCreate(&blas);
    const auto handle = reinterpret_cast<cublasLtHandle_t>(blas);
    const uint32_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    cublasLtMatmulDesc_t operation;
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                   sizeof epilogue);
    cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                   sizeof bias);
    cublasLtMatrixLayout_t number, row;
    cublasLtMatrixLayoutCreate(&number, CUDA_R_32F, 1, 1, 1);
    cublasLtMatrixLayoutCreate(&row, CUDA_R_32F, 1, 2, 1);
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulPreferenceCreate(&preference);
    cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                         &promised_alignment, sizeof promised_alignment);
    cublasLtMatmulHeuristicResult_t choice;
    int found;
    cublasLtMatmulAlgoGetHeuristic(handle, operation, number, row, row, row, preference, 1, &choice,
                                   &found);
    return cublasLtMatmul(handle, operation, &one, in + 4, number, in, row, &zero, data, row, data,
                          row, &choice.algo, nullptr, 0, stream) == CUBLAS_STATUS_SUCCESS &&
           cudaMemcpyAsync(got, data, sizeof got, cudaMemcpyDeviceToHost, stream) == cudaSuccess &&
           got[0] == 7 && got[1] == 7;
}

struct Holder {
    int count;
    float *out;
};

const struct {
    const char *name;
    bool (*passes)(bool fault);
} scenarios[] = {
    {"a missing barrier after the last warp writes",
     [](bool fault) { return broadcasts("forward", 63, 64, !fault); }},
    {"a missing barrier after the first warp writes",
     [](bool fault) { return broadcasts("reverse", 0, 64, !fault); }},
    {"a missing barrier within a warp",
     [](bool fault) { return broadcasts("random", 7, 32, !fault); }},
    {"a divergent barrier",
     [](bool fault) {
         const auto kernel = +[](bool diverge) {
             if (!diverge || threadIdx.x < 32) __syncthreads();
         };
         return run(kernel, fault) && cudaStreamSynchronize(stream) == cudaSuccess;
     }},
    {"a divergent shuffle",
     [](bool fault) {
         const auto kernel = +[](float *out, bool diverge) {
             if (diverge && threadIdx.x == 5) return;
             out[threadIdx.x] = float(__shfl_xor_sync(~0u, threadIdx.x, 3) ^ threadIdx.x);
         };
         return run(fill, data, 3.0f) && run(kernel, data, fault) && data_is(3);
     }},
    {"device memory that nothing wrote",
     [](bool fault) {
         return (fault || run(fill, data, 0.0f)) && run(add_one, data) && data_is(1);
     }},
    {"a write past shared memory",
     [](bool fault) {
         return run(
                    +[](int shift) { shared()[threadIdx.x + shift] = 0; }, int(fault)) &&
                cudaStreamSynchronize(stream) == cudaSuccess;
     }},
    {"a write past device memory",
     [](bool fault) { return run(fill, data + fault, 1.0f) && !cudaStreamSynchronize(stream); }},
    {"a misaligned vector",
     [](bool fault) {
         return run(
                    +[](float *out) { *reinterpret_cast<uint4 *>(out) = {}; },
                    data + (fault ? 2 : 4)) &&
                cudaStreamSynchronize(stream) == cudaSuccess;
     }},
    {"a block of too many threads",
     [](bool fault) {
         const cudaLaunchConfig_t config = {1, dim3(32, 32 + fault), 0, stream};
         return cudaLaunchKernelEx(
                    &config, +[] {}) == cudaSuccess;
     }},
    {"a grid too tall",
     [](bool fault) {
         const cudaLaunchConfig_t config = {dim3(1, 65535 + fault), 1, 0, stream};
         return cudaLaunchKernelEx(
                    &config, +[] {}) == cudaSuccess;
     }},
    {"too much shared memory",
     [](bool fault) {
         const cudaLaunchConfig_t config = {1, 1, 48 * KIB + fault, stream};
         return cudaLaunchKernelEx(
                    &config, +[] {}) == cudaSuccess;
     }},
    {"a host pointer given to a kernel",
     [](bool fault) {
         float on_host[COUNT];
         return run(fill, fault ? on_host : data, 1.0f);
     }},
#if __has_builtin(__builtin_clear_padding)
    {"a host pointer inside a struct",
     [](bool fault) {
         float on_host[COUNT];
         return run(
             +[](Holder) {}, Holder{COUNT, fault ? on_host : data});
     }},
#endif
    {"a device pointer followed on the host",
     [](bool fault) { return run(fill, data, 1.0f) && data_is(1) && (!fault || data[0] == 1); }},
    {"a pinned buffer reused before its copy",
     [](bool fault) {
         void *pinned;
         cudaMallocHost(&pinned, BYTES);
         std::fill_n(static_cast<float *>(pinned), COUNT, 1.0f);
         cudaMemcpyAsync(data, pinned, BYTES, cudaMemcpyHostToDevice, stream);
         if (!fault) cudaStreamSynchronize(stream);
         std::fill_n(static_cast<float *>(pinned), COUNT, 2.0f);
         return data_is(1);
     }},
    {"a side stream that does not wait",
     [](bool fault) {
         return run(fill, data, 1.0f) && (fault || join(side, stream)) &&
                run_on(side, add_one, data) && join(stream, side) && data_is(2);
     }},
    {"a side stream that is not waited for",
     [](bool fault) {
         return run(fill, data, 1.0f) && join(side, stream) && run_on(side, add_one, data) &&
                (fault || join(stream, side)) && data_is(2);
     }},
    {"an allocation during a capture",
     [](bool fault) { return replayed([&] { run(fill, fault ? device_floats() : data, 1.0f); }); }},
    {"a wait during a capture",
     [](bool fault) {
         return replayed([&] { run(fill, data, 1.0f) && fault &&cudaStreamSynchronize(stream); });
     }},
    {"a pageable copy during a capture",
     [](bool fault) { return replayed([&] { run(fill, data, 1.0f) && fault &&data_is(1); }); }},
    {"a captured stream that never joins",
     [](bool fault) {
         return replayed([&] {
             join(side, stream) && run_on(side, fill, data, 1.0f) && !fault && join(stream, side);
         });
     }},
    {"a capture that waits for outside work",
     [](bool fault) {
         return replayed([&] { run(fill, data, 1.0f) && fault &&join(stream, side); });
     }},
    {"a graph that drops a stream's priority",
     [](bool fault) {
         cudaStreamCreateWithPriority(&side, cudaStreamNonBlocking, -1);
         const auto work = [] {
             join(side, stream) && run_on(side, fill, data, 1.0f) && join(stream, side);
         };
         return replayed(work, fault ? 0 : cudaGraphInstantiateFlagUseNodePriority);
     }},
    {"another thread that closes cuBLAS during a capture",
     [](bool fault) {
         cublasHandle_t handle;
         cublasCreate(&handle);
         return replayed([&] {
             std::thread([&] { device_floats() && fault &&cublasDestroy(handle); }).join();
         });
     }},
    {"a matrix less aligned than cuBLASLt was promised",
     [](bool fault) { return multiplies_with_bias(fault ? 256 : 16); }},
    {"a matmul with a short leading dimension",
     [](bool fault) { return multiplies(fault ? 1 : 2, CUDA_R_32F); }},
    {"a product of mixed types",
     [](bool fault) { return multiplies(2, fault ? CUDA_R_16BF : CUDA_R_32F); }},
    {"a matmul that forgets a transposition",
     [](bool fault) {
         return multiplies(fault ? 3 : 2, CUDA_R_32F, fault ? CUBLAS_OP_N : CUBLAS_OP_T);
     }},
};

bool passes_in_child(bool (*passes)(bool), bool fault) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        if (fault) close(STDERR_FILENO);
        cudaSetDevice(0);
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
        cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
        data = device_floats();
        _exit(passes(fault) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

} // namespace

int main() {
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        const bool sound = passes_in_child(scenarios[i].passes, false),
                   caught = !passes_in_child(scenarios[i].passes, true);
        std::printf("%s %zu - catches %s\n", sound && caught ? "ok" : "not ok", i + 1,
                    scenarios[i].name);
        if (!sound) std::printf("# it also fails without the fault\n");
        failures += !(sound && caught);
    }
    return failures != 0;
}
