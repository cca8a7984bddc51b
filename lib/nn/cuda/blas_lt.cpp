#include "nn/cuda/blas_lt.h"

#include <cublasLt.h>
#include <memory>

#include "nn/cuda/blas_state.h"
#include "nn/cuda/library.h"

struct BlasLt {
    decltype(&cublasLtMatmulDescCreate) create_operation;
    decltype(&cublasLtMatmulDescSetAttribute) set_operation;
    decltype(&cublasLtMatmulDescDestroy) destroy_operation;
    decltype(&cublasLtMatrixLayoutCreate) create_layout;
    decltype(&cublasLtMatrixLayoutDestroy) destroy_layout;
    decltype(&cublasLtMatmulPreferenceCreate) create_preference;
    decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference;
    decltype(&cublasLtMatmulPreferenceDestroy) destroy_preference;
    decltype(&cublasLtMatmulAlgoGetHeuristic) choose;
    decltype(&cublasLtMatmul) multiply;
    cublasLtMatmulPreference_t preference;
};

namespace {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

bool load(Gpu &gpu, BlasLt &lt) {
    void *library = library_open(gpu, "libcublasLt.so." SYMBOL_NAME(CUBLAS_VER_MAJOR));
    if (!library) return false;
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulDescCreate), lt.create_operation);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulDescSetAttribute), lt.set_operation);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulDescDestroy), lt.destroy_operation);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatrixLayoutCreate), lt.create_layout);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatrixLayoutDestroy), lt.destroy_layout);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulPreferenceCreate), lt.create_preference);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulPreferenceSetAttribute),
                 lt.set_preference);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulPreferenceDestroy), lt.destroy_preference);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmulAlgoGetHeuristic), lt.choose);
    library_find(gpu, library, SYMBOL_NAME(cublasLtMatmul), lt.multiply);
    return gpu.status == OK;
}

Owned<cublasLtMatmulDesc_t> describe_operation(Gpu &gpu, const Matrix &a, const Matrix &b,
                                               const void *bias) {
    const BlasLt &lt = *gpu.blas->lt;
    cublasLtMatmulDesc_t made = nullptr;
    const char *what = "describing a matmul";
    blas_check(gpu, lt.create_operation(&made, CUBLAS_COMPUTE_32F, CUDA_R_32F), what);
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
        if (made) blas_check(gpu, lt.set_operation(made, attribute, &value, sizeof value), what);
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, int32_t(operation(a)));
    set(CUBLASLT_MATMUL_DESC_TRANSB, int32_t(operation(b)));
    if (bias) {
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t(CUBLASLT_EPILOGUE_BIAS));
        set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    return {made, lt.destroy_operation};
}

/* A layout is of the memory as it lies, whose rows are cuBLASLt's columns. */
Owned<cublasLtMatrixLayout_t> describe_matrix(Gpu &gpu, const Matrix &m, size_t rows,
                                              size_t columns) {
    const BlasLt &lt = *gpu.blas->lt;
    if (m.is_transposed) std::swap(rows, columns);
    cublasLtMatrixLayout_t made = nullptr;
    blas_check(gpu, lt.create_layout(&made, data_type(m), columns, rows, int64_t(m.row_stride)),
               "describing a matrix");
    return {made, lt.destroy_layout};
}

} // namespace

void blas_lt_open(Gpu &gpu) {
    BlasLt &lt = *(gpu.blas->lt = new BlasLt{});
    const char *what = "setting preferences";
    if (!load(gpu, lt) || !blas_check(gpu, lt.create_preference(&lt.preference), what)) return;
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
        blas_check(gpu, lt.set_preference(lt.preference, attribute, &value, sizeof value), what);
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{gpu.blas->workspace_bytes});
    /* Partial sums stay in fp32. */
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           uint32_t(CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
    /* Unless told, it counts on 256 bytes, which weights do not have. */
    for (const auto attribute :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
        prefer(attribute, uint32_t{BLAS_LT_ALIGNMENT});
}

void blas_lt_close(Gpu &gpu) {
    const BlasLt *lt = gpu.blas->lt;
    if (lt && lt->preference) lt->destroy_preference(lt->preference);
    delete lt;
}

/* As in blas.cpp, it is asked for result^T = right^T left^T. */
bool blas_lt_multiply(Gpu &gpu, const char *name, const Matmul &p, Addends addends) {
    const Blas &blas = *gpu.blas;
    const auto matmul = describe_operation(gpu, p.right, p.left, addends.bias);
    const auto a = describe_matrix(gpu, p.right, p.depth, p.columns),
               b = describe_matrix(gpu, p.left, p.rows, p.depth),
               c = describe_matrix(gpu, p.result, p.rows, p.columns);
    if (gpu.status != OK) return false;

    const auto handle = reinterpret_cast<cublasLtHandle_t>(blas.handle);
    cublasLtMatmulHeuristicResult_t choice = {};
    int choices = 0;
    if (blas.lt->choose(handle, matmul.get(), a.get(), b.get(), c.get(), c.get(),
                        blas.lt->preference, 1, &choice, &choices) != CUBLAS_STATUS_SUCCESS ||
        choices == 0 || choice.state != CUBLAS_STATUS_SUCCESS)
        return false;

    const float alpha = 1, beta = addends.residual ? 1 : 0;
    void *result = const_cast<void *>(p.result.data);
    profile_begin(gpu);
    const cublasStatus_t status =
        blas.lt->multiply(handle, matmul.get(), &alpha, p.right.data, a.get(), p.left.data, b.get(),
                          &beta, addends.residual ? addends.residual : result, c.get(), result,
                          c.get(), &choice.algo, blas.workspace, blas.workspace_bytes, gpu.stream);
    /* It can still turn down the kernel that it chose. */
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
    blas_check(gpu, status, name);
    Matmul costed = p;
    costed.accumulate = addends.residual != nullptr;
    profile_end(gpu, blas_cost(name, costed));
    return true;
}
