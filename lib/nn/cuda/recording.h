/* recording.h: Device.run and Device.forget. Work that repeats is replayed as a CUDA graph. */
#pragma once
#include <mutex>
#include <shared_mutex>

#include "nn/backend.h"

void recording_run(Backend *be, Recording **recording, void (*body)(void *), void *context);
void recording_forget(Backend *be, Recording *recording);

/* While this is held, no thread is capturing. A call that waits for the whole GPU, as closing
 * cuBLAS does, would spoil the captures of other threads, whatever their mode. */
std::unique_lock<std::shared_mutex> recording_exclude_captures();
