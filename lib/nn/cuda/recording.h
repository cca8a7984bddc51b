/* recording.h: Device.run and Device.forget. Work that repeats is replayed as a CUDA graph. */
#pragma once
#include "nn/backend.h"

void recording_run(Backend *be, Recording **recording, void (*body)(void *), void *context);
void recording_forget(Backend *be, Recording *recording);
