/* library.h: cuBLAS and NCCL are loaded only once a GPU is in use. They are hundreds of megabytes,
 * which a program that merely looks for a GPU should not have to map, or even to have. */
#pragma once
#include <dlfcn.h>

#include "nn/cuda/gpu.h"

#define TEXT_OF(token) #token
/* Expands first, because cuBLAS's names are macros for versioned symbols. */
#define SYMBOL_NAME(function) TEXT_OF(function)

/* From the loader's usual places, or else from NVIDIA's Python wheels, which come with PyTorch and
 * on a rented machine are often the only copy. Never closed again. NULL, with a fault recorded, if
 * it is missing. */
void *library_open(Gpu &gpu, const char *name);

template <typename Function>
void library_find(Gpu &gpu, void *library, const char *name, Function *&function) {
    function = reinterpret_cast<Function *>(dlsym(library, name));
    if (!function) gpu_fail(gpu, ERR_DEVICE, "%s", dlerror());
}
