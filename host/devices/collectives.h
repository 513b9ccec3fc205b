/* host/devices/collectives.h - opens the collectives of some devices. */
#ifndef MEROS_COLLECTIVES_H
#define MEROS_COLLECTIVES_H
#include "kernels/collective.h"

/* Those of the module that the devices name, if it is installed, else copies through host memory. The array of devices
 * must outlive it. On failure *out is NULL. */
meros_status meros_collective_open(meros_collective **out, meros_device *const *devices, int count, meros_error *err);
void meros_collective_close(meros_collective *collective); /* accepts NULL */

#endif
