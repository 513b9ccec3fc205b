/* tests/faults/fail_allocation.c - preloaded, it fails one request for memory, a mapping or a thread, be it the
 * program's own or a library's. Requests are told apart by their callers, since threads make their order vary.
 *
 *     FAULT_DEPTH=D    the innermost D callers in the program count; with 0, all callers, in libraries too
 *     FAULT_LOG=PATH   gets a line for each request: the hash of its callers
 *     FAULT="HASH N"   the Nth request with that hash fails, and its callers go to standard error */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_CALLERS = 48, PAGE_MASK = 4095 };

static uintptr_t program_start, program_end;
static int depth, log_file = -1;
static unsigned long long failing_hash;
static atomic_long countdown;
static bool has_started;
static __thread __attribute__((tls_model("initial-exec"))) bool is_inside;

static int find_program(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *segment = first->dlpi_phdr; segment < first->dlpi_phdr + first->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        program_start = first->dlpi_addr + segment->p_vaddr;
        program_end = program_start + segment->p_memsz;
    }
    return 1;
}

__attribute__((constructor)) static void start(void)
{
    const char *levels = getenv("FAULT_DEPTH"), *log = getenv("FAULT_LOG"), *fault = getenv("FAULT");
    dl_iterate_phdr(find_program, NULL);
    if (levels) depth = (int)strtol(levels, NULL, 10);
    if (log) log_file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fault) {
        char *count = NULL;
        failing_hash = strtoull(fault, &count, 16);
        countdown = strtol(count, NULL, 10);
    }
    has_started = true;
}

static bool fails(void)
{
    if (!has_started || is_inside || (log_file < 0 && countdown <= 0)) return false;
    is_inside = true;
    void *callers[MOST_CALLERS];
    const int count = backtrace(callers, MOST_CALLERS);
    unsigned long long hash = 0;
    int own = 0;
    /* An address within its page is the same in every run. The last caller is _start, even before main. */
    for (int i = 0; i < count - 1 && (!depth || own < depth); i++) {
        const uintptr_t address = (uintptr_t)callers[i];
        const bool is_own = address >= program_start && address < program_end;
        own += is_own;
        if (is_own || !depth) hash = (hash + (is_own ? address - program_start : address & PAGE_MASK)) * 0x100000001b3U;
    }
    if (own && log_file >= 0) dprintf(log_file, "%llx\n", hash);
    const bool is_failed = own && hash == failing_hash && --countdown == 0;
    if (is_failed) {
        dprintf(STDERR_FILENO, "fault: allocation\n");
        backtrace_symbols_fd(callers + 2, count - 2, STDERR_FILENO);
        errno = ENOMEM;
    }
    is_inside = false;
    return is_failed;
}

#define INTERPOSE(type, name, failure, parameters, arguments)                                                          \
    __attribute__((visibility("default"))) type name parameters                                                        \
    {                                                                                                                  \
        static __typeof__(name) *real;                                                                                 \
        if (!real) real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                                 \
        return fails() ? (failure) : real arguments;                                                                   \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
INTERPOSE(void *, malloc, NULL, (size_t size), (size))
INTERPOSE(void *, calloc, NULL, (size_t count, size_t size), (count, size))
INTERPOSE(void *, realloc, NULL, (void *old, size_t size), (old, size))
INTERPOSE(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
INTERPOSE(int, posix_memalign, ENOMEM, (void **out, size_t alignment, size_t size), (out, alignment, size))
INTERPOSE(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset),
          (at, size, access, flags, file, offset))
INTERPOSE(int, pthread_create, EAGAIN,
          (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
          (thread, attributes, run, argument))

/* GCC 12's LeakSanitizer crashes on NULL, which the manual allows. */
__attribute__((visibility("default"))) size_t malloc_usable_size(void *memory)
{
    return memory ? ((size_t(*)(void *))dlsym(RTLD_NEXT, "malloc_usable_size"))(memory) : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
