/* host/report/palette.h - the colours of a chain's domains, the same in the report and in the scripts. Neighbours
 * differ also for those who confuse red and green, and dark text can be read on each. */
#ifndef MEROS_PALETTE_H
#define MEROS_PALETTE_H
#include <stdint.h>

enum { MEROS_COLOURS = 10, MEROS_NO_DOMAIN_COLOUR = 0xc8c8c8 };

/* As 0xRRGGBB. Domains are counted from 1. */
static inline unsigned meros_domain_colour(int32_t number)
{
    static const unsigned colours[MEROS_COLOURS] = {0x5b9fe3, 0xf2a23c, 0x3fbf9b, 0xe987b5, 0xe0c21f,
                                                    0xa78fe8, 0xf0806a, 0x86d5ee, 0x9bc45a, 0xc49e7c};
    return colours[(number - 1) % MEROS_COLOURS];
}

#endif
