/* The CPU as a device: ordinary memory, and work that is done by the time a call returns. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "nn/cpu/portable/portable.h"

/* Huge pages matter here, as a layer strides through more memory than the TLB covers. */
static void *host_allocate(Backend *be, size_t bytes) {
    (void)be;
    return memory_uncleared(bytes, 256);
}

static void host_release(Backend *be, void *memory) {
    (void)be;
    free(memory);
}

static size_t host_available_bytes(Backend *be) {
    (void)be;
    return memory_limit_bytes();
}

static void host_copy(Backend *be, void *to, const void *from, size_t bytes) {
    (void)be;
    memcpy(to, from, bytes);
}

static void host_clear(Backend *be, void *memory, size_t bytes) {
    (void)be;
    memset(memory, 0, bytes);
}

static void host_run(Backend *be, Recording **recording, void (*body)(void *), void *context) {
    (void)be;
    (void)recording;
    body(context);
}

static void host_forget(Backend *be, Recording *recording) {
    (void)be;
    (void)recording;
}

static Status host_sync(Backend *be, Error *err) {
    (void)be;
    (void)err;
    return OK;
}

static void host_close(Backend *be) { free(be); }

const Device host_device = {
    .allocate = host_allocate,
    .release = host_release,
    .available_bytes = host_available_bytes,
    .upload = host_copy,
    .download = host_copy,
    .clear = host_clear,
    .run = host_run,
    .forget = host_forget,
    .sync = host_sync,
    .close = host_close,
};
