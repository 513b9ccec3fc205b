/* kernels/cpu/level.h - everything in kernels/cpu/ops is compiled once for each SIMD level, and the best
 * level that the processor has is chosen when the device opens. LEVELLED keeps the copies' names apart. */
#ifndef MEROS_CPU_LEVEL_H
#define MEROS_CPU_LEVEL_H

#define LEVEL_PASTE(name, level) meros_cpu_##name##_##level
#define LEVEL_EXPAND(name, level) LEVEL_PASTE(name, level)
#define LEVELLED(name) LEVEL_EXPAND(name, MEROS_LEVEL)

#endif
