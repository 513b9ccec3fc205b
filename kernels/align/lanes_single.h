/* kernels/align/lanes_single.h - the CPU's lanes in single precision. */
#ifndef MEROS_ALIGN_LANES_SINGLE_H
#define MEROS_ALIGN_LANES_SINGLE_H
#include "kernels/cpu/ops/simd.h"

typedef float real;
typedef vfloat floats;
typedef vint ints, flags;
typedef vbits bitsets;

#define spread vsplat
#define lanes_load vload
#define lanes_store vstore
#define lanes_choose vselect
#define lanes_max vmax
#define lanes_min vmin
#define lanes_sqrt vsqrt
#define lanes_sum vsum

#endif
