/* kernels/cuda/libraries/cublas.c - dense products. cuBLAS is column-major, so it is asked for
 * y^T = weight x^T. It may not split the inner dimension, or a row's rounding would depend on its batch. */
#include "kernels/cuda/libraries/card.h"

static cudaDataType_t type_of(meros_matrix matrix)
{
    return matrix.precision == MEROS_F32 ? CUDA_R_32F : CUDA_R_16F;
}

#define RETURN_UNLESS_OK(call)                                                                                         \
    do {                                                                                                               \
        const cublasStatus_t result = (call);                                                                          \
        if (result != CUBLAS_STATUS_SUCCESS) return result;                                                            \
    } while (0)

static cublasStatus_t multiply(meros_card *card, meros_matrix y, meros_matrix x, const void *weight, const void *bias,
                               bool add)
{
    if (!card->cublas) RETURN_UNLESS_OK(cublasLtCreate(&card->cublas));

    cublasLtMatmulDescOpaque_t product;
    const cublasOperation_t transpose = CUBLAS_OP_T;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    /* The pedantic type keeps NVIDIA_TF32_OVERRIDE and fp32 emulation away from the embedder's sums. */
    const cublasComputeType_t compute = x.precision == MEROS_F32 ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
    RETURN_UNLESS_OK(cublasLtMatmulDescInit(&product, compute, CUDA_R_32F));
    RETURN_UNLESS_OK(
        cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
    RETURN_UNLESS_OK(
        cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    RETURN_UNLESS_OK(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));

    cublasLtMatrixLayoutOpaque_t weight_layout, x_layout, y_layout;
    RETURN_UNLESS_OK(cublasLtMatrixLayoutInit(&weight_layout, type_of(x), x.cols, y.cols, x.cols));
    RETURN_UNLESS_OK(cublasLtMatrixLayoutInit(&x_layout, type_of(x), x.cols, y.rows, x.stride));
    RETURN_UNLESS_OK(cublasLtMatrixLayoutInit(&y_layout, type_of(y), y.cols, y.rows, y.stride));

    cublasLtMatmulPreferenceOpaque_t preference;
    RETURN_UNLESS_OK(cublasLtMatmulPreferenceInit(&preference));
    const uint32_t no_split = CUBLASLT_REDUCTION_SCHEME_NONE, alignment = 16;
    RETURN_UNLESS_OK(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                                          &no_split, sizeof no_split));
    const cublasLtMatmulPreferenceAttributes_t operands[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    for (size_t i = 0; i < sizeof operands / sizeof *operands; i++)
        RETURN_UNLESS_OK(cublasLtMatmulPreferenceSetAttribute(&preference, operands[i], &alignment, sizeof alignment));

    cublasLtMatmulHeuristicResult_t choice;
    int choices = 0;
    RETURN_UNLESS_OK(cublasLtMatmulAlgoGetHeuristic(card->cublas, &product, &weight_layout, &x_layout, &y_layout,
                                                    &y_layout, &preference, 1, &choice, &choices));
    if (choices == 0) return CUBLAS_STATUS_NOT_SUPPORTED;
    const float one = 1, kept = add;
    return cublasLtMatmul(card->cublas, &product, &one, weight, &weight_layout, x.data, &x_layout, &kept, y.data,
                          &y_layout, y.data, &y_layout, &choice.algo, NULL, 0, card->gpu.stream);
}

void meros_gpu_product(meros_device *device, meros_matrix y, meros_matrix x, const void *weight, const void *bias,
                       bool add)
{
    if (!meros_card_enter(device) || y.rows == 0) return;
    const cublasStatus_t result = multiply((meros_card *)device, y, x, weight, bias, add);
    if (result != CUBLAS_STATUS_SUCCESS)
        meros_fail(&device->error, result == CUBLAS_STATUS_ALLOC_FAILED ? MEROS_E_MEMORY : MEROS_E_DEVICE,
                   "%s: cannot multiply %d x %d by %d x %d: %s", device->name, y.rows, x.cols, x.cols, y.cols,
                   cublasLtGetStatusString(result));
}
