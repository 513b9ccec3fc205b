/* tests/emulator/tensor_cores.h - 16-bit floats, ldmatrix and mma, with the fragment layouts of the PTX manual. */
#ifndef MEROS_TENSOR_CORES_H
#define MEROS_TENSOR_CORES_H
#include <cstdint>

#include "tests/emulator/fibers.h"

namespace emulator
{

uint16_t to_f16(float value);
uint16_t to_bf16(float value);
float from_f16(uint16_t bits);

struct MatrixLoad {
    uint32_t *four;
    const void *row;
};
combiner load_matrices, load_matrices_transposed;

struct Product {
    void *d;
    const uint32_t *a, *b;
};
combiner mma_f16, mma_bf16, mma_s8;

} // namespace emulator
#endif
