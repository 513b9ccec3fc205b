/* tests/emulator/mock_cublas.cpp - cuBLASLt's D = A^T B + bias + beta D, in column-major order, by the CPU's operator.
 * Its heuristic offers each algorithm that would do harm before the one that would not. */
#include <algorithm>
#include <cmath>
#include <cstring>
#include <cublasLt.h>
#include <vector>

#include "kernels/network_ops.h"
#include "tests/emulator/cards.h"
#include "tests/emulator/tensor_cores.h"

using namespace emulator;

struct mock_cublas {
    int card;
};

namespace
{

typedef cublasLtMatrixLayoutOpaque_t Layout;

enum Algorithm {
    UNUSABLE,        /* its offer's state says so */
    SPLITTING,       /* rounds by the number of columns; not offered where the preference forbids it */
    FOR_ONE_SIZE,    /* rounds in its own way; offered for an even number of columns */
    NOT_FOR_VECTORS, /* refuses one column */
    NEEDS_WORKSPACE, /* for more than a million columns */
    SOUND,
    ALGORITHMS
};

/* Descriptors need no card, so they go on working when it is lost. */
cublasStatus_t attempt_on_host()
{
    const bool fails = attempt(current_card()) == cudaErrorUnknown;
    return fails ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t attempt_on(int ordinal, cublasStatus_t passing)
{
    expect(ordinal == current_card(), "a handle of cuBLAS was used while another card was current");
    const cudaError_t result = attempt(ordinal);
    return !result ? CUBLAS_STATUS_SUCCESS : result == cudaErrorUnknown ? passing : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <typename Value> cublasStatus_t set(Value &to, const void *value, size_t bytes)
{
    if (bytes != sizeof to) return CUBLAS_STATUS_INVALID_VALUE;
    const cublasStatus_t status = attempt_on_host();
    if (!status) memcpy(&to, value, bytes);
    return status;
}

size_t element_bytes(cudaDataType_t type)
{
    return type == CUDA_R_32F ? sizeof(float) : sizeof(uint16_t);
}

void expect_product(cublasLtMatmulDesc_t product, const Layout *a, const Layout *b, const Layout *c, const Layout *d)
{
    expect(product->on_a == CUBLAS_OP_T && product->epilogue == CUBLASLT_EPILOGUE_BIAS && product->bias && c == d,
           "only one form of product is emulated");
    expect(a->rows == b->rows && a->cols == d->rows && b->cols == d->cols, "a product's sizes do not match");
    expect(a->type == b->type && (a->type == CUDA_R_16F || d->type == CUDA_R_32F), "cuBLAS has no such types");
    expect(a->type == CUDA_R_16F || product->compute == CUBLAS_COMPUTE_32F_PEDANTIC, "fp32 could become TF32");
}

void expect_operand(const void *data, const Layout &layout, uint32_t alignment, cudaStream_t stream)
{
    const size_t size = element_bytes(layout.type);
    expect_on_card(data, ((layout.cols - 1) * layout.stride + layout.rows) * size, stream);
    expect(((uintptr_t)data | layout.stride * size) % alignment == 0, "a product's operand is misaligned");
}

cublasStatus_t check(int algorithm, int64_t columns, size_t *workspace_bytes)
{
    expect(algorithm != UNUSABLE, "an offer was taken without a look at its state");
    *workspace_bytes = algorithm == NEEDS_WORKSPACE && columns > 1000000;
    return algorithm == NOT_FOR_VECTORS && columns == 1 ? CUBLAS_STATUS_NOT_SUPPORTED : CUBLAS_STATUS_SUCCESS;
}

std::vector<float> widened(const void *data, const Layout &layout)
{
    std::vector<float> wide(layout.rows * layout.cols);
    for (int64_t col = 0; col < layout.cols; col++)
        for (int64_t row = 0, at = col * layout.stride; row < layout.rows; row++, at++)
            wide[col * layout.rows + row] =
                layout.type == CUDA_R_32F ? ((const float *)data)[at] : from_f16(((const uint16_t *)data)[at]);
    return wide;
}

struct Multiplication {
    const void *a_data, *b_data, *bias;
    void *d_data;
    Layout a, b, d;
    bool adds, rounds_otherwise;

    bool operator()() const
    {
        const int32_t count = (int32_t)d.cols, outputs = (int32_t)d.rows, inputs = (int32_t)b.rows;
        std::vector<float> x = widened(b_data, b), y = widened(d_data, d);
        meros_arena arena = {};
        meros_error err;
        expect(!meros_cpu_open(&arena.device, "", 1, &err), "out of memory");
        const meros_network_ops *cpu = arena.device->ops->network;
        const meros_packed layer =
            cpu->pack_linear(&arena, widened(a_data, a).data(), widened(bias, {d.type, outputs, 1, outputs}).data(),
                             outputs, inputs, MEROS_F32, MEROS_F32);
        cpu->linear(arena.device, {y.data(), count, outputs, outputs, MEROS_F32},
                    {x.data(), count, inputs, inputs, MEROS_F32}, layer, adds ? MEROS_ADD : MEROS_STORE);
        meros_arena_release(&arena);
        expect(!meros_device_finish(arena.device, &err), "out of memory");
        arena.device->ops->close(arena.device);
        for (size_t i = 0; i < y.size(); i++) {
            const size_t at = i / outputs * d.stride + i % outputs;
            const float sum = rounds_otherwise ? std::nextafter(y[i], 0.0F) : y[i];
            if (d.type == CUDA_R_32F)
                ((float *)d_data)[at] = sum;
            else
                ((uint16_t *)d_data)[at] = to_f16(sum);
        }
        return true;
    }
};

} // namespace

const char *cublasLtGetStatusString(cublasStatus_t status)
{
    static const char *const texts[] = {"success", "out of memory", "invalid value", "failed to run", "not supported"};
    return texts[status];
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle)
{
    if (const cublasStatus_t status = attempt_on(current_card(), CUBLAS_STATUS_ALLOC_FAILED)) return status;
    *handle = new mock_cublas{current_card()};
    card(current_card()).held++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle)
{
    const int ordinal = handle->card;
    card(ordinal).held--;
    delete handle;
    return attempt(ordinal) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t product, cublasComputeType_t compute, cudaDataType_t scale)
{
    const cublasLtMatmulDescOpaque_t fresh = {compute, CUBLAS_OP_N, CUBLASLT_EPILOGUE_DEFAULT, nullptr};
    return scale == CUDA_R_32F ? set(*product, &fresh, sizeof fresh) : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t which,
                                              const void *value, size_t bytes)
{
    return which == CUBLASLT_MATMUL_DESC_TRANSA     ? set(product->on_a, value, bytes)
           : which == CUBLASLT_MATMUL_DESC_EPILOGUE ? set(product->epilogue, value, bytes)
                                                    : set(product->bias, value, bytes);
}

cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType_t type, uint64_t rows,
                                        uint64_t cols, int64_t stride)
{
    const Layout fresh = {type, (int64_t)rows, (int64_t)cols, stride};
    return stride >= fresh.rows ? set(*layout, &fresh, sizeof fresh) : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference)
{
    const cublasLtMatmulPreferenceOpaque_t fresh = {{256, 256, 256, 256, ~0U}};
    return set(*preference, &fresh, sizeof fresh);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t which, const void *value,
                                                    size_t bytes)
{
    return set(preference->values[which], value, bytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t *offers, int *count)
{
    expect_product(product, a, b, c, d);
    if (const cublasStatus_t status = attempt_on(handle->card, CUBLAS_STATUS_NOT_SUPPORTED)) return status;
    const uint32_t *values = preference->values;
    const uint32_t alignment = *std::max_element(values, values + CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
    *count = 0;
    for (int kind = 0; kind < ALGORITHMS && *count < wanted; kind++) {
        if (kind == SPLITTING && !values[CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK]) continue;
        if (kind == FOR_ONE_SIZE && (d->cols % 2 || planned_fault())) continue;
        offers[(*count)++] = {{kind, alignment}, 0, kind ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED};
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t a,
                                       cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algorithm, cublasLtMatmulHeuristicResult_t *needs)
{
    expect_product(product, a, b, c, d);
    if (const cublasStatus_t status = attempt_on(handle->card, CUBLAS_STATUS_NOT_SUPPORTED)) return status;
    return check(algorithm->kind, d->cols, &needs->workspaceSize);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t product, const void *alpha,
                              const void *a_data, cublasLtMatrixLayout_t a, const void *b_data,
                              cublasLtMatrixLayout_t b, const void *beta, const void *c_data, cublasLtMatrixLayout_t c,
                              void *d_data, cublasLtMatrixLayout_t d, const cublasLtMatmulAlgo_t *algorithm, void *,
                              size_t workspace_bytes, cudaStream_t stream)
{
    const float kept = *(const float *)beta;
    expect_product(product, a, b, c, d);
    expect(*(const float *)alpha == 1 && (kept == 0 || kept == 1) && c_data == d_data, "those scales are not emulated");
    expect(stream_of(stream).card == handle->card, "a product was put in another card's stream");
    expect_operand(a_data, *a, algorithm->alignment, stream);
    expect_operand(b_data, *b, algorithm->alignment, stream);
    expect_operand(d_data, *d, algorithm->alignment, stream);
    expect_operand(product->bias, {d->type, d->rows, 1, d->rows}, algorithm->alignment, stream);
    size_t needed = 0;
    if (const cublasStatus_t status = attempt_on(handle->card, CUBLAS_STATUS_INVALID_VALUE)) return status;
    if (const cublasStatus_t status = check(algorithm->kind, d->cols, &needed)) return status;
    if (needed > workspace_bytes) return CUBLAS_STATUS_INVALID_VALUE;
    const bool rounds_otherwise = algorithm->kind == FOR_ONE_SIZE || (algorithm->kind == SPLITTING && d->cols % 2);
    enqueue(stream, {Multiplication{a_data, b_data, product->bias, d_data, *a, *b, *d, kept == 1, rounds_otherwise}});
    return CUBLAS_STATUS_SUCCESS;
}
