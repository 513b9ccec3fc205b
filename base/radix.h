/* base/radix.h - sorts 64-bit keys in linear time. */
#ifndef MEROS_RADIX_H
#define MEROS_RADIX_H
#include <stddef.h>
#include <stdint.h>

/* A stable, rising sort by bytes first_byte .. end_byte - 1, where byte 0 is the lowest. `spare` is as long as
 * `keys`. Returns whichever of the two holds the result. */
static inline uint64_t *meros_radix_sort(uint64_t *keys, uint64_t *spare, uint32_t count, int first_byte, int end_byte)
{
    uint64_t varying = 0;
    for (uint32_t i = 0; i < count; i++) varying |= keys[i] ^ keys[0];
    for (int shift = 8 * first_byte; shift < 8 * end_byte; shift += 8) {
        if (!(varying >> shift & 255)) continue;
        uint32_t place[256] = {0};
        for (uint32_t i = 0; i < count; i++) place[keys[i] >> shift & 255]++;
        for (uint32_t digit = 0, sum = 0; digit < 256; digit++) {
            const uint32_t size = place[digit];
            place[digit] = sum;
            sum += size;
        }
        for (uint32_t i = 0; i < count; i++) spare[place[keys[i] >> shift & 255]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

#endif
