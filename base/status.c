/* base/status.c - the wording of failures. */
#include <stdarg.h>
#include <stdio.h>

#include "base/types.h"

meros_status meros_fail(meros_error *err, meros_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return err->status = status;
}
