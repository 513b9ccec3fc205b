/* host/devices/collectives.h - opens the collectives of some devices. */
#ifndef MEROS_COLLECTIVES_H
#define MEROS_COLLECTIVES_H
#include "kernels/collective.h"

/* NCCL's if they are cards and it is installed, else copies through host memory. The array of devices must outlive
 * it. On failure *out is NULL. */
meros_status meros_collective_open(meros_collective **out, meros_device *const *devices, int count, bool are_cards,
                                   meros_error *err);
void meros_collective_close(meros_collective *collective); /* accepts NULL */

#endif
