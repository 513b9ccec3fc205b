/* host/devices/device.h - finds and opens devices by name. */
#ifndef MEROS_DEVICE_H
#define MEROS_DEVICE_H
#include "host/devices/cards.h"
#include "kernels/ops.h"

typedef struct {
    char kind[16], variant[16]; /* "cuda" and "1"; "cpu" and "avx2" or "" */
    char model[96];             /* devices of one model give the same bits */
} meros_device_choice;

/* At least one, and all of one kind. */
typedef struct {
    int count;
    bool are_cards;
    meros_device_choice device[MEROS_MOST_DEVICES];
} meros_device_list;

/* `names` is the value of --devices: auto, cuda, or some of cpu, cpu:LEVEL, cuda:N and N with commas between. The test
 * build adds emulated and its variants. A GPU that is present but unusable is an error. */
meros_status meros_choose_devices(meros_device_list *list, const char *names, meros_error *err);
/* Each call gives a stream of its own. On failure *out is NULL. */
meros_status meros_device_start(meros_device **out, const meros_device_choice *choice, int threads, meros_error *err);
/* Both of those, for the first device that is named. threads < 1 means all that the job may use. */
meros_status meros_device_open(meros_device **out, const char *names, int threads, meros_error *err);
void meros_device_close(meros_device *device); /* accepts NULL */

/* From the module meros-MODULE.so. NULL if there is none, and dlerror says why. */
void *meros_module_function(const char *module, const char *name);

#endif
