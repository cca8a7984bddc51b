/* backend.h: a device and its kernels. A back end, with the nets on it, belongs to one thread at a
 * time; open one for each thread that needs its own. Valid C and C++. */
#pragma once
#include "base/error.h"
#include "nn/kernels.h"

typedef enum { PRECISION_AUTO, PRECISION_FP32, PRECISION_BF16 } Precision;

/* A GPU's fused kernels, each of which has a general counterpart that is built on cuBLAS. */
typedef enum {
    FUSED_CONV = 1,      /* 3x3 convolutions of boards with at most 64 channels. */
    FUSED_LINEAR = 2,    /* Linear layers with their GELU. */
    FUSED_ATTENTION = 4, /* Attention that mixes its own bias from templates. */
    FUSED_SPARSE = 8,    /* The gradient of a sparse layer. */
    FUSED_SCORES = 16,   /* The gradient of the scores of pairs of squares. */
    FUSED_ALL = 31,
} FusedKernel;

typedef struct {
    /* "auto" (or NULL): a GPU if there is one, else "cpu", which is the best of "avx512", "avx2"
     * and "portable" that runs here. Those three and "cuda" can also be named. */
    const char *device;
    int threads;         /* Of the CPU kernels. 0: one. */
    int gpu;             /* Which GPU, modulo their number, so that a local rank will do. */
    Precision precision; /* Of a GPU's activations. CPUs always use fp32. */
    unsigned general;    /* The FusedKernels to do without. */
} BackendOptions;

/* Work that a device may record once and replay. NULL until first run. */
typedef struct Recording Recording;

/* One input of a batch, whose samples follow each other on both sides. */
typedef struct {
    void *device;
    const void *host;
    size_t sample_bytes;
    ElementType type;
} InputUpload;

/* Memory and ordering. All calls take effect in the order made, kernels included. */
typedef struct {
    void *(*allocate)(Backend *be, size_t bytes); /* Aligned to 256, not cleared. NULL: no room. */
    void (*release)(Backend *be, void *memory);   /* Accepts NULL. */
    size_t (*available_bytes)(Backend *be);
    /* `host` is ordinary memory and is free again on return. A GPU stages it in pinned buffers of
     * its own, and does not wait for earlier work. */
    void (*upload)(Backend *be, void *device, const void *host, size_t bytes);
    /* Optional. Has the effect of an upload of n samples of each, or returns false with none. */
    bool (*upload_inputs)(Backend *be, const InputUpload *inputs, int count, int n);
    void (*download)(Backend *be, void *host, const void *device, size_t bytes); /* Waits. */
    void (*clear)(Backend *be, void *device, size_t bytes);
    /* Has the effect of body(context), which launches the same work with the same arguments each
     * time that it is given this recording, and never uploads, downloads or waits. */
    void (*run)(Backend *be, Recording **recording, void (*body)(void *), void *context);
    void (*forget)(Backend *be, Recording *recording); /* Accepts NULL. */
    /* Waits, and reports the first fault since the back end was opened. */
    Status (*sync)(Backend *be, Error *err);
    void (*close)(Backend *be); /* Frees `be` too. */
} Device;

enum { GROUP_ID_BYTES = 128 };

/* Sums over the GPUs of a job. One rank makes the id and sends it to the others; all then join. */
typedef struct {
    Status (*make_id)(Backend *be, uint8_t id[GROUP_ID_BYTES], Error *err);
    Status (*join)(Backend *be, const uint8_t id[GROUP_ID_BYTES], int rank, int ranks, Error *err);
    /* Sums in place, after the work so far and beside the work to come. Allowed within Device.run.
     */
    void (*sum_start)(Backend *be, float *device, size_t count);
    void (*sum_finish)(Backend *be); /* Later work waits for every sum started. */
} Collectives;

struct Backend {
    const char *name;      /* "portable", "avx2", "avx512" or "cuda" */
    char description[128]; /* For logs: "NVIDIA H100, bf16" */
    ElementType activation_type;
    bool host_memory; /* Device pointers are ordinary pointers, and kernels finish before returning.
                       */
    int threads;
    /* Sets of FusedKernel. `general` starts as the option, and may change while the back end has no
     * nets. Planning a net adds to `fitting` those that it could use, whether or not it may. */
    unsigned general, fitting;
    Device device;
    Kernels kernels;
    const Collectives *collectives; /* NULL on CPUs, and without NCCL. */
    void *state;                    /* The implementation's own. */
};

/* For a kernel that has found that `kind` fits its shapes. */
static inline bool backend_may_fuse(Backend *be, FusedKernel kind) {
    be->fitting |= kind;
    return !(be->general & kind);
}

/* On failure *out is NULL and err says why that device cannot be used. */
MUST_CHECK Status backend_open(const BackendOptions *options, Backend **out, Error *err);
void backend_close(Backend *be); /* Accepts NULL. Free its nets first. */

/* The CUDA back end is a shared object: $PLYKILN_CUDA_LIBRARY, or else CUDA_LIBRARY_NAME beside the
 * program or in ../lib/plykiln from there. It exports one BackendPlugin named
 * BACKEND_PLUGIN_SYMBOL. */
#define CUDA_LIBRARY_NAME "libplykiln-cuda.so"
#define BACKEND_PLUGIN_SYMBOL "plykiln_backend_plugin"
/* Raise the first term with any change to this header, kernels.h or the structs of formulas.h. */
#define BACKEND_ABI ((uint32_t)(4u << 16 | sizeof(Backend)))

typedef struct {
    uint32_t abi;
    Status (*open)(const BackendOptions *options, Backend **out, Error *err);
} BackendPlugin;
