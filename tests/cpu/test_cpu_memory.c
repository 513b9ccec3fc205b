/* tests/cpu/test_cpu_memory.c - the CPU keeps released blocks for reuse, but never lends one twice, nor hoards. */
#include "base/random.h"
#include "kernels/cpu/memory.h"
#include "tests/check.h"

enum { SLOTS = 48, MEBIBYTE = 1 << 20 };

int main(int argc, char **argv)
{
    meros_device *device = open_test_device(argc, argv);
    const meros_cpu_device *cpu = (const meros_cpu_device *)device;
    device->batch_bytes = (size_t)24 * MEBIBYTE;

    char *first = device->ops->allocate(device, (size_t)8 * MEBIBYTE);
    device->ops->release(device, first);
    CHECK(cpu->spare_count == 1, "a large block was not kept");
    char *second = device->ops->allocate(device, (size_t)8 * MEBIBYTE + 4096);
    CHECK(second == first && cpu->spare_count == 0, "a slightly larger batch did not get the kept block");
    device->ops->release(device, second);

    char *block[SLOTS] = {0};
    size_t size[SLOTS] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 12 * SLOTS; step++) {
        /* All slots are filled, and then all emptied. */
        const int slot = step % SLOTS;
        const bool filling = step / SLOTS % 2 == 0;
        if (filling) {
            size[slot] = 1 + meros_random(&seed) % (slot % 16 ? 2 * MEBIBYTE : 32 * MEBIBYTE);
            block[slot] = device->ops->allocate(device, size[slot]);
            if (!block[slot]) return 1;
            CHECK((uintptr_t)block[slot] % 64 == 0, "a block is not aligned");
            for (int other = 0; other < slot; other++)
                CHECK(block[slot] + size[slot] <= block[other] || block[other] + size[other] <= block[slot],
                      "blocks %d and %d overlap", other, slot);
            block[slot][size[slot] - 1] = 1;
        } else {
            device->ops->release(device, block[slot]);
            CHECK(cpu->spare_bytes <= 2 * device->batch_bytes, "%zu bytes are kept", cpu->spare_bytes);
        }
    }
    meros_device_close(device);
    return check_failures != 0;
}
