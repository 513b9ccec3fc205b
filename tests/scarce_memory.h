/* tests/scarce_memory.h - lets a test fail one allocation of its own process, on whichever thread makes it. */
#ifndef MEROS_SCARCE_MEMORY_H
#define MEROS_SCARCE_MEMORY_H
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation lowers it, and the one that brings it to 0 fails. */
static atomic_long countdown;

/* Clang links its sanitizers' allocators into the program, where these would displace them. */
#ifndef __clang__
/* OpenMP and libarchive end the process if they lack memory. */
__attribute__((no_sanitize("address", "undefined", "thread"))) static bool fails(const void *caller)
{
    if (countdown <= 0 || --countdown) return false;
    Dl_info place;
    if (!dladdr(caller, &place) || strstr(place.dli_fname, "libgomp") || strstr(place.dli_fname, "libarchive"))
        return false;
#ifdef __SANITIZE_ADDRESS__
    if (strstr(place.dli_fname, "libc.so")) return false; /* so does ASan, as it starts a thread */
#endif
    errno = ENOMEM;
    return true;
}

#define INTERPOSE(name, parameters, arguments)                                                                         \
    __attribute__((visibility("default"), no_sanitize("address", "undefined", "thread"))) void *name parameters        \
    {                                                                                                                  \
        static __typeof__(name) *real;                                                                                 \
        if (!real) real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                                 \
        return fails(__builtin_return_address(0)) ? NULL : real arguments;                                             \
    }

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *old, size_t size), (old, size))

/* LeakSanitizer knows the dynamic linker's own blocks by their direct caller, which these hide. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux";
}
#endif

/* Ends the countdown. False if there were too few allocations for one to fail. */
static inline bool allocation_has_failed(void)
{
    return atomic_exchange(&countdown, 0) <= 0;
}

#endif
