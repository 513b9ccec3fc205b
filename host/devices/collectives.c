/* host/devices/collectives.c - the collectives as downloads and uploads, which any device has. */
#include "host/devices/collectives.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host/devices/device.h"

enum { PIECE_BYTES = 1 << 20, NCCL_SECONDS = 120 /* it may take a quarter of that to start on 8 cards */ };

typedef struct {
    meros_collective collective;
    char piece[PIECE_BYTES];
} host_collective;

static void pass(meros_collective *collective, int receiver, char *to, int sender, const char *from, size_t bytes)
{
    meros_device *const *devices = collective->devices;
    char *piece = ((host_collective *)collective)->piece;
    for (size_t at = 0; at < bytes && !meros_devices_failed(devices, collective->count); at += PIECE_BYTES) {
        const size_t size = MIN(bytes - at, PIECE_BYTES);
        devices[sender]->ops->download(devices[sender], piece, from + at, size);
        devices[receiver]->ops->upload(devices[receiver], to + at, piece, size);
    }
    devices[receiver]->ops->wait(devices[receiver]);
}

static void broadcast(meros_collective *collective, void *const *buffers, size_t bytes)
{
    for (int i = 1; i < collective->count; i++) pass(collective, i, buffers[i], 0, buffers[0], bytes);
}

static void gather(meros_collective *collective, void *const *buffers, size_t bytes)
{
    for (int i = 1; i < collective->count && !meros_devices_failed(collective->devices, collective->count); i++)
        pass(collective, 0, (char *)buffers[0] + i * bytes, i, buffers[i], bytes);
}

static void close_host(meros_collective *collective)
{
    free(collective);
}

meros_status meros_collective_open(meros_collective **out, meros_device *const *devices, int count, meros_error *err)
{
    const char *module = devices[0]->collectives;
    for (int i = 1; i < count; i++)
        if (!devices[i]->collectives) module = NULL;
    meros_collective_opener *open =
        module ? (meros_collective_opener *)meros_module_function(module, "meros_collectives_open") : NULL;
    if (open) return open(out, devices, count, NCCL_SECONDS, err);
    host_collective *host = malloc(sizeof *host);
    *out = host ? &host->collective : NULL;
    if (!host) return meros_out_of_memory(err);
    const char *name = module ? "host memory, for want of NCCL" : "host memory";
    **out = (meros_collective){name, 0, count, devices, broadcast, gather, close_host};
    return MEROS_OK;
}

void meros_collective_close(meros_collective *collective)
{
    if (collective) collective->close(collective);
}
