/* kernels/cuda/libraries/cublas.c - dense products. cuBLAS is column-major, so it is asked for y^T = weight x^T.
 * Its kernels sum in different orders, and left alone it picks one by the number of rows, so that a row's rounding
 * would depend on its batch. Here a layer has one algorithm at every size, which may not split the inner dimension. */
#include <string.h>

#include "kernels/cuda/libraries/card.h"

/* Both are odd, so that no algorithm is offered that needs a round number. */
enum { USUAL_ROWS = (1 << 16) + 1, MOST_ROWS = (1 << 20) + 1, OFFERS = 8 };

typedef struct {
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t weight, x, y;
} description;

static cudaDataType_t type_of(meros_matrix matrix)
{
    return matrix.precision == MEROS_F32 ? CUDA_R_32F : CUDA_R_16F;
}

#define RETURN_UNLESS_OK(call)                                                                                         \
    do {                                                                                                               \
        const cublasStatus_t result = (call);                                                                          \
        if (result != CUBLAS_STATUS_SUCCESS) return result;                                                            \
    } while (0)

static cublasStatus_t describe(description *d, meros_matrix y, meros_matrix x, int32_t rows, const void *bias)
{
    const cublasOperation_t transpose = CUBLAS_OP_T;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    /* The pedantic type keeps NVIDIA_TF32_OVERRIDE and fp32 emulation away from the embedder's sums. */
    const cublasComputeType_t compute = x.precision == MEROS_F32 ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
    cublasLtMatmulDesc_t product = &d->product;
    RETURN_UNLESS_OK(cublasLtMatmulDescInit(product, compute, CUDA_R_32F));
    RETURN_UNLESS_OK(
        cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
    RETURN_UNLESS_OK(
        cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    RETURN_UNLESS_OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
    RETURN_UNLESS_OK(cublasLtMatrixLayoutInit(&d->weight, type_of(x), x.cols, y.cols, x.cols));
    RETURN_UNLESS_OK(cublasLtMatrixLayoutInit(&d->x, type_of(x), x.cols, rows, x.stride));
    return cublasLtMatrixLayoutInit(&d->y, type_of(y), y.cols, rows, y.stride);
}

static cublasStatus_t prefer_whole_sums(cublasLtMatmulPreference_t preference)
{
    const uint32_t no_split = CUBLASLT_REDUCTION_SCHEME_NONE, alignment = 16;
    const cublasLtMatmulPreferenceAttributes_t operands[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    RETURN_UNLESS_OK(cublasLtMatmulPreferenceInit(preference));
    for (size_t i = 0; i < sizeof operands / sizeof *operands; i++)
        RETURN_UNLESS_OK(cublasLtMatmulPreferenceSetAttribute(preference, operands[i], &alignment, sizeof alignment));
    return cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &no_split,
                                                sizeof no_split);
}

static bool serves(meros_card *card, const cublasLtMatmulAlgo_t *algorithm, meros_matrix y, meros_matrix x,
                   int32_t rows, const void *bias)
{
    description d;
    cublasLtMatmulHeuristicResult_t needs;
    return describe(&d, y, x, rows, bias) == CUBLAS_STATUS_SUCCESS &&
           cublasLtMatmulAlgoCheck(card->cublas, &d.product, &d.weight, &d.x, &d.y, &d.y, algorithm, &needs) ==
               CUBLAS_STATUS_SUCCESS &&
           needs.workspaceSize == 0;
}

/* The best for that size that also serves the extremes; failing that, the best. */
static cublasStatus_t choose(cublasLtMatmulAlgo_t *algorithm, meros_card *card, meros_matrix y, meros_matrix x,
                             int32_t rows, const void *bias)
{
    description d;
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t offers[OFFERS];
    int count = 0;
    cublasStatus_t found = CUBLAS_STATUS_NOT_SUPPORTED;
    RETURN_UNLESS_OK(describe(&d, y, x, rows, bias));
    RETURN_UNLESS_OK(prefer_whole_sums(&preference));
    RETURN_UNLESS_OK(cublasLtMatmulAlgoGetHeuristic(card->cublas, &d.product, &d.weight, &d.x, &d.y, &d.y, &preference,
                                                    OFFERS, offers, &count));
    for (int i = 0; i < count; i++) {
        if (offers[i].state != CUBLAS_STATUS_SUCCESS) continue;
        const bool serves_all =
            serves(card, &offers[i].algo, y, x, 1, bias) && serves(card, &offers[i].algo, y, x, MOST_ROWS, bias);
        if (serves_all || found != CUBLAS_STATUS_SUCCESS) *algorithm = offers[i].algo;
        found = CUBLAS_STATUS_SUCCESS;
        if (serves_all) break;
    }
    return found;
}

static cublasStatus_t find_algorithm(cublasLtMatmulAlgo_t *algorithm, meros_card *card, meros_matrix y, meros_matrix x,
                                     const void *bias)
{
    const meros_product_shape shape = {x.cols, y.cols, x.stride, y.stride, x.precision, y.precision};
    for (int i = 0; i < card->algorithms_chosen && i < MEROS_KEPT_ALGORITHMS; i++) {
        if (memcmp(&card->chosen[i].shape, &shape, sizeof shape) != 0) continue;
        *algorithm = card->chosen[i].algorithm;
        return CUBLAS_STATUS_SUCCESS;
    }
    RETURN_UNLESS_OK(choose(algorithm, card, y, x, USUAL_ROWS, bias));
    const int64_t place = card->algorithms_chosen++ % MEROS_KEPT_ALGORITHMS;
    card->chosen[place].shape = shape;
    card->chosen[place].algorithm = *algorithm;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t multiply(meros_card *card, meros_matrix y, meros_matrix x, const void *weight, const void *bias,
                               bool add)
{
    if (!card->cublas) RETURN_UNLESS_OK(cublasLtCreate(&card->cublas));
    description d;
    cublasLtMatmulAlgo_t algorithm;
    RETURN_UNLESS_OK(describe(&d, y, x, y.rows, bias));
    const float one = 1, kept = add;
    cublasStatus_t status = find_algorithm(&algorithm, card, y, x, bias);
    for (bool is_usual = true;; is_usual = false) {
        if (status == CUBLAS_STATUS_SUCCESS)
            status = cublasLtMatmul(card->cublas, &d.product, &one, weight, &d.weight, x.data, &d.x, &kept, y.data,
                                    &d.y, y.data, &d.y, &algorithm, NULL, 0, card->gpu.stream);
        /* cuBLAS does not promise that an algorithm takes every size, or takes it without a workspace, which would
         * make the call invalid. Other last digits are better than no result. */
        if (!is_usual || (status != CUBLAS_STATUS_NOT_SUPPORTED && status != CUBLAS_STATUS_INVALID_VALUE))
            return status;
        status = choose(&algorithm, card, y, x, y.rows, bias);
    }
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
