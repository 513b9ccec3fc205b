/* tests/fuzz/heap_mappings.h - makes a mapped file a copy on the heap. ASan then sees a read beyond its end, a read
 * after it is unmapped, and a mapping that is never released. Other mappings, such as OpenMP's, go to the kernel. */
#ifndef MEROS_HEAP_MAPPINGS_H
#define MEROS_HEAP_MAPPINGS_H
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

int is_on_heap(const void *at) __asm__("__sanitizer_get_ownership");

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr): the C library's */
void *mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    if (protection != PROT_READ || flags != MAP_SHARED)
        return (void *)syscall(SYS_mmap, at, size, protection, flags, descriptor, offset);
    void *copy = malloc(size);
    REQUIRE(copy && pread(descriptor, copy, size, offset) == (ssize_t)size);
    return copy;
}

int munmap(void *at, size_t size)
{
    if (!is_on_heap(at)) return (int)syscall(SYS_munmap, at, size);
    free(at);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr) */

/* Reads both ends, which is enough for ASan. */
static inline void touch(const void *at, size_t size)
{
    const volatile char *bytes = at;
    if (size) (void)(bytes[0] + bytes[size - 1]);
}

#endif
