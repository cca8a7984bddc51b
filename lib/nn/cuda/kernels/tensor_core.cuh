/* tensor_core.cuh: the tensor-core instructions that we use, and the copy that feeds them. They
 * exist from sm_80, as does bf16 mode. */
#pragma once
#ifndef __CUDACC__
#include <tensor_core_emulator.h>
#else

/* ldmatrix: four 8x8 matrices of 16-bit elements. Lane l names row l % 8 of matrix l / 8. */
template <bool TRANSPOSED>
__device__ __forceinline__ void load_matrices(unsigned (&words)[4], const void *row) {
#if __CUDA_ARCH__ >= 800
    const unsigned address = unsigned(__cvta_generic_to_shared(row));
    if constexpr (TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(address)
                     : "memory");
#else
    __trap();
#endif
}

/* cp.async: 16 bytes from device to shared memory, by no register. They are there for this thread
 * after wait_for_copies, and for the others after a barrier that follows it. */
__device__ __forceinline__ void copy_async(void *shared, const void *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(unsigned(__cvta_generic_to_shared(shared))),
                   "l"(__cvta_generic_to_global(global))
                 : "memory");
#else
    __trap();
#endif
}

__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* mma: sums[16x8] += a[16x16] b[16x8], in bf16 with fp32 sums. */
__device__ __forceinline__ void multiply_matrices(float (&sums)[4], const unsigned (&a)[4],
                                                  unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    __trap();
#endif
}

#endif
