/* kernels/cpu/level.h - everything in kernels/cpu/ops is compiled once for each SIMD level, and the best
 * level that the processor has is chosen when the device opens. LEVELLED keeps the copies' names apart. */
#ifndef MEROS_CPU_LEVEL_H
#define MEROS_CPU_LEVEL_H

#define LEVEL_PASTE(name, level) meros_cpu_##name##_##level
#define LEVEL_EXPAND(name, level) LEVEL_PASTE(name, level)
#define LEVELLED(name) LEVEL_EXPAND(name, MEROS_LEVEL)

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#endif
