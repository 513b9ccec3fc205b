/* profiling/bench_link.c - the rate at which a card takes pinned memory, which bounds a streamed scan. */
#include "profiling/bench.h"

enum { BYTES = 256 << 20 };

typedef struct {
    meros_device *device;
    void *to, *from;
} transfer;

static void send_once(void *context)
{
    const transfer *copy = context;
    meros_error err;
    bench_require(copy->device->ops->send(copy->device, copy->to, copy->from, BYTES, &err), &err);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 0, "");
    if (!device->is_host) {
        transfer copy = {device, device->ops->allocate(device, BYTES), device->ops->allocate_pinned(device, BYTES)};
        meros_error err;
        bench_require(meros_device_finish(device, &err), &err);
        bench_report("ceiling", "upload", device, BYTES, "bytes", bench_time(send_once, &copy));
        device->ops->release_pinned(device, copy.from);
        device->ops->release(device, copy.to);
    }
    meros_device_close(device);
    return 0;
}
