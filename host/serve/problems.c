/* host/serve/problems.c - the first cause is the one that a client can act on. */
#include "host/serve/problems.h"

#include <stdarg.h>
#include <stdio.h>

void meros_refuse(meros_problem *problem, meros_http_status status, const char *code, const char *format, ...)
{
    if (problem->status) return;
    problem->status = status;
    snprintf(problem->code, sizeof problem->code, "%s", code);
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(problem->message, sizeof problem->message, format, arguments);
    va_end(arguments);
}
