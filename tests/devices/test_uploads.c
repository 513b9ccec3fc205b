/* tests/devices/test_uploads.c - the host's copy may change as soon as an upload returns, whatever its size. */
#include "kernels/arena.h"
#include "tests/check.h"

int main(int argc, char **argv)
{
    /* These fill a card's stage exactly, overflow it, and pass it by. */
    static const size_t sizes[] = {1, 300, 3 << 20, 0, 6 << 20, 2 << 20, 5, 8 << 20, (8 << 20) + 1, 7};
    enum { COUNT = sizeof sizes / sizeof *sizes };
    static char host[9 << 20];
    meros_device *device = open_test_device(argc, argv);
    meros_arena arena = {.device = device};
    const void *copies[COUNT];
    for (int i = 0; i < COUNT; i++) copies[i] = meros_arena_upload(&arena, memset(host, i + 1, sizes[i]), sizes[i]);
    for (int i = 0; i < COUNT; i++) {
        device->ops->download(device, memset(host, 0, sizes[i]), copies[i], sizes[i]);
        CHECK(!sizes[i] || (host[0] == i + 1 && memcmp(host, host + 1, sizes[i] - 1) == 0), "upload %d changed", i);
    }
    meros_arena_release(&arena);
    meros_error err;
    require(meros_device_finish(device, &err), &err);
    meros_device_close(device);
    return check_failures != 0;
}
