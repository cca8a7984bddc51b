/* emulator.h: what the parts of the emulator share. Everything here needs the Lock to be held. */
#pragma once
#include <mutex>

#include "cuda_runtime.h"

#if defined(__SANITIZE_ADDRESS__)
#define EMULATOR_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EMULATOR_ASAN 1
#endif
#endif

#ifdef EMULATOR_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

namespace emulator {

/* Repeated, this byte is a NaN in fp32 and in bf16. */
constexpr int NAN_BYTE = 0xff;
/* What every card grants a block without being asked, and the most that any card grants. */
constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10;

struct Lock : std::lock_guard<std::recursive_mutex> {
    Lock();
};

/* device.cpp */
long setting(const char *name, long fallback);
extern int device_architecture; /* 75 for sm_75. */
extern int code_architecture;   /* What the kernels count as compiled for. */
extern thread_local int current_device;
/* Says why on standard error, and returns `error`. */
cudaError_t refuse(cudaError_t error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
cudaError_t check_launch(const cudaLaunchConfig_t &config, const void *kernel,
                         size_t static_shared_bytes);
/* The first fault of a kernel. As on a GPU it is sticky: nothing runs after it. */
extern cudaError_t device_fault;

/* memory.cpp */
bool is_device_range(const void *memory, size_t bytes);
/* The start and size of the last device allocation that starts no later, or NULL and 0. */
std::pair<const void *, size_t> device_allocation_at(const void *memory);
void set_device_memory_accessible(bool accessible);

/* stream.cpp */
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
bool is_capturing(cudaStream_t stream);
/* Fails, and spoils the capture, if this thread is capturing. */
cudaError_t refuse_during_capture(const char *call);
void finish_all_streams();
/* As cudaDeviceSynchronize does, this spoils the captures of all threads. */
void synchronize_device(const char *call);
/* A collective must not wait for the host's next synchronisation, because other processes wait for
 * it. */
void run_joins_at_once();

/* grid.cpp */
bool is_shared_range(const void *memory, size_t bytes);
void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread_body);

} // namespace emulator
