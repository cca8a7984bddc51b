/* Chooses a back end by name, and loads the CUDA one, which is optional, at run time. */
#include "nn/backend.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cpu.h"
#include "base/shipped.h"
#include "nn/cpu/portable/portable.h"
#include "nn/cpu/tuned.h"

static Status open_cpu(const BackendOptions *options, CpuLevel level, Backend **out, Error *err) {
    Backend *be = malloc(sizeof *be);
    if (!be) return error_no_memory(err);
    *be = (Backend){
        .name = cpu_level_name(CPU_PORTABLE),
        .activation_type = TYPE_F32,
        .host_memory = true,
        .threads = MAX(options->threads, 1),
        .device = host_device,
        .kernels = portable_kernels,
    };
    if (level != CPU_PORTABLE && !tuned_install(be, cpu_level_name(level))) {
        free(be);
        return error_set(err, ERR_DEVICE, "this processor cannot run the %s kernels",
                         cpu_level_name(level));
    }
    snprintf(be->description, sizeof be->description, "CPU (%s, %d thread%s)", be->name,
             be->threads, be->threads == 1 ? "" : "s");
    *out = be;
    return OK;
}

static Status find_cuda_library(Path *path, Error *err) {
    const char *chosen = getenv("PLYKILN_CUDA_LIBRARY");
    if (chosen && *chosen) return path_format(path, err, "%s", chosen);
    if (shipped_find_plugin(CUDA_LIBRARY_NAME, path)) return OK;
    return error_set(err, ERR_DEVICE,
                     "this build has no " CUDA_LIBRARY_NAME ", which make builds where nvcc is "
                     "installed");
}

/* "fused" concerns only training, which otherwise times the two kinds. */
static Status apply_kernel_setting(BackendOptions *options, Error *err) {
    const char *setting = getenv("PLYKILN_CUDA_KERNELS");
    if (!setting || !*setting || strcmp(setting, "fused") == 0) return OK;
    if (strcmp(setting, "general") != 0)
        return error_set(err, ERR_USAGE, "PLYKILN_CUDA_KERNELS is '%s', not fused or general",
                         setting);
    options->general = FUSED_ALL;
    return OK;
}

/* The library is never unloaded, as the CUDA runtime has work to do at exit. */
static Status open_cuda(const BackendOptions *options, Backend **out, Error *err) {
    BackendOptions chosen = *options;
    TRY(apply_kernel_setting(&chosen, err));
    Path path;
    TRY(find_cuda_library(&path, err));
    void *library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (!library) return error_set(err, ERR_DEVICE, "%s", dlerror());
    const BackendPlugin *plugin = dlsym(library, BACKEND_PLUGIN_SYMBOL);
    if (!plugin || plugin->abi != BACKEND_ABI)
        return error_set(err, ERR_DEVICE, "%s is not from this version of plykiln, so rebuild it",
                         path.text);
    return plugin->open(&chosen, out, err);
}

/* Mapping NVIDIA's libraries is slow, so "auto" first looks for a driver (native, or under WSL). */
static bool may_have_gpu(void) {
    return getenv("PLYKILN_CUDA_LIBRARY") || path_exists("/dev/nvidiactl") ||
           path_exists("/dev/dxg");
}

/* A job that was meant for a GPU must not crawl on the CPU without a word. */
static Status open_best(const BackendOptions *options, Backend **out, Error *err) {
    const bool expected_gpu = may_have_gpu();
    if (expected_gpu && open_cuda(options, out, err) == OK) return OK;
    const Status status = open_cpu(options, cpu_level(), out, err);
    if (*out && expected_gpu) {
        const size_t used = strlen((*out)->description);
        snprintf((*out)->description + used, sizeof(*out)->description - used,
                 " instead of the GPU (--device cuda says why)");
    }
    return status;
}

Status backend_open(const BackendOptions *options, Backend **out, Error *err) {
    *out = NULL;
    const char *device = options->device ? options->device : "auto";
    if (strcmp(device, "auto") == 0) return open_best(options, out, err);
    if (strcmp(device, "cpu") == 0) return open_cpu(options, cpu_level(), out, err);
    if (strcmp(device, "cuda") == 0)
        return error_prefix(err, open_cuda(options, out, err),
                            "no usable GPU (--device cpu runs without one)");
    for (CpuLevel level = CPU_PORTABLE; level <= CPU_AVX512; level++)
        if (strcmp(device, cpu_level_name(level)) == 0) return open_cpu(options, level, out, err);
    return error_set(err, ERR_USAGE, "unknown device '%s': choose auto, cpu or cuda", device);
}

void backend_close(Backend *be) {
    if (be) be->device.close(be);
}
