/* host/cli/sudden_ends.c - two failures that cannot be passed up as a status. The run says why, and ends there. What it
 * has written is as safe as after a kill. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/cli/cli.h"
#include "io/mapped.h"

static _Noreturn void end_run(const char *subject, const char *cause)
{
    const char *parts[] = {"meros: ", subject, cause, "\n"};
    for (int i = 0; i < 4 && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0; i++) continue;
    _exit(EXIT_FAILED);
}

/* Given NULL, jansson's parser drops characters or overruns its buffer. */
static void *allocate_for_json(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory) end_run("", "out of memory");
    return memory;
}

static void report_lost_page(int number, siginfo_t *about, void *context)
{
    (void)number, (void)context;
    const char *path = meros_mapped_path(about->si_addr);
    end_run(path ? path : "a file", ": was cut short, or became unreadable, while it was open");
}

void catch_sudden_ends(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = report_lost_page, .sa_flags = SA_SIGINFO}, NULL);
}
