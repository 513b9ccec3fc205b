/* host/devices/cards.h - the GPUs that this process can see, from the driver alone. That spares a CPU node from loading
 * CUDA's libraries, and a short run from starting every card. */
#ifndef MEROS_CARDS_H
#define MEROS_CARDS_H
#include "base/types.h"

enum { MEROS_MOST_DEVICES = 64 };

typedef struct {
    int count;
    struct {
        char model[96];
        int major, minor; /* compute capability */
    } card[MEROS_MOST_DEVICES];
} meros_cards;

/* Finds none where there is no GPU, and fails where there is one that cannot be reached. /dev, /proc and /sys are
 * looked for under `root`, which is "" but in tests. */
meros_status meros_find_cards(meros_cards *cards, const char *root, meros_error *err);

#endif
