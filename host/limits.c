/* host/limits.c - what the job was given. */
#include "host/limits.h"

#include <unistd.h>

#include "host/device.h"

meros_status meros_limits_complete(meros_limits *limits, meros_error *err)
{
    (void)err;
    limits->threads = meros_thread_count(limits->threads);
    if (!limits->memory) limits->memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return MEROS_OK;
}
