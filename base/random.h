/* base/random.h - repeatable random numbers (SplitMix64), for made-up inputs. */
#ifndef MEROS_RANDOM_H
#define MEROS_RANDOM_H
#include <stdint.h>

static inline uint64_t meros_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Uniform in [-1, 1). */
static inline float meros_random_signed(uint64_t *state)
{
    return (float)(meros_random(state) >> 40) * 0x1p-23F - 1;
}

#endif
