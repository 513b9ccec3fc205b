/* tests/emulator/tensor_cores.cpp - gathers a warp's fragments into plain matrices, and deals out the result. */
#include "tests/emulator/tensor_cores.h"

#include <cmath>
#include <cstring>

namespace emulator
{
namespace
{

uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint32_t drop_bits_to_even(uint32_t bits, int dropped)
{
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

template <bool TRANSPOSED> void load(void *const *operands)
{
    uint16_t matrix[4][8][8];
    for (int lane = 0; lane < 32; lane++) {
        const void *row = ((MatrixLoad *)operands[lane])->row;
        if ((uintptr_t)row % 16 != 0) fault("a matrix row is misaligned");
        memcpy(matrix[lane / 8][lane % 8], row, 16);
    }
    for (int lane = 0; lane < 32; lane++)
        for (int m = 0; m < 4; m++) {
            const int row = lane / 4, col = lane % 4 * 2;
            const uint32_t low = TRANSPOSED ? matrix[m][col][row] : matrix[m][row][col];
            const uint32_t high = TRANSPOSED ? matrix[m][col + 1][row] : matrix[m][row][col + 1];
            ((MatrixLoad *)operands[lane])->four[m] = low | high << 16;
        }
}

template <typename Sum, int PER_WORD, typename Decode>
__attribute__((no_sanitize("address"))) void multiply(void *const *operands, Decode decode)
{
    constexpr int K = 8 * PER_WORD, BITS = 32 / PER_WORD;
    float a[16][K], b[K][8], d[16][8] = {}; /* exact for bytes too, and faster than integers */
    for (int lane = 0; lane < 32; lane++) {
        const Product &mine = *(Product *)operands[lane];
        const int g = lane / 4, t = lane % 4;
        for (int e = 0; e < PER_WORD; e++) {
            for (int r = 0; r < 4; r++)
                a[g + r % 2 * 8][(t + r / 2 * 4) * PER_WORD + e] = decode(mine.a[r] >> e * BITS);
            for (int r = 0; r < 2; r++) b[(t + r * 4) * PER_WORD + e][g] = decode(mine.b[r] >> e * BITS);
        }
    }
    for (int row = 0; row < 16; row++)
        for (int k = 0; k < K; k++)
#pragma GCC unroll 1
            for (int col = 0; col < 8; col++) d[row][col] += a[row][k] * b[k][col];
    for (int lane = 0; lane < 32; lane++)
        for (int r = 0; r < 4; r++)
            ((Sum *)((Product *)operands[lane])->d)[r] += (Sum)d[lane / 4 + r / 2 * 8][lane % 4 * 2 + r % 2];
}

} // namespace

uint16_t to_f16(float value)
{
    const uint32_t sign = bits_of(value) >> 16 & 0x8000;
    const float size = std::fabs(value);
    if (std::isnan(value)) return 0x7fff;
    if (size >= 65520) return sign | 0x7c00;
    if (size < 0x1p-14F) return sign | (uint32_t)std::nearbyint(size * 0x1p24F);
    return sign | drop_bits_to_even(bits_of(size) - (112U << 23), 13);
}

uint16_t to_bf16(float value)
{
    return std::isnan(value) ? 0x7fff : drop_bits_to_even(bits_of(value), 16);
}

float from_f16(uint16_t bits)
{
    const uint32_t sign = (bits & 0x8000U) << 16, rest = (bits & 0x7fffU) << 13;
    return (bits & 0x7c00) == 0x7c00 ? float_of(sign | rest | 0x7f800000) : float_of(sign | rest) * 0x1p112F;
}

void load_matrices(void *const *operands)
{
    load<false>(operands);
}

void load_matrices_transposed(void *const *operands)
{
    load<true>(operands);
}

void mma_f16(void *const *operands)
{
    multiply<float, 2>(operands, [](uint32_t bits) { return from_f16(bits); });
}

void mma_bf16(void *const *operands)
{
    multiply<float, 2>(operands, [](uint32_t bits) { return float_of(bits << 16); });
}

void mma_s8(void *const *operands)
{
    multiply<int32_t, 4>(operands, [](uint32_t bits) { return (int8_t)bits; });
}

} // namespace emulator
