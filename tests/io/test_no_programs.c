/* tests/io/test_no_programs.c - a libarchive that was built without a compression would start a program for it. */
#include <archive.h>

#include "io/reader.h"
#include "tests/check.h"

/* Stands in for the library's, and answers as such a build does. */
int archive_read_support_filter_zstd(struct archive *archive)
{
    (void)archive;
    return ARCHIVE_WARN;
}

int main(void)
{
    meros_buffer bytes = {0};
    meros_buffer_print(&bytes, "\x28\xb5\x2f\xfd and so on");
    meros_chains chains;
    meros_error err = {0};
    meros_read_bytes(&chains, &(meros_inputs){.count = 1, .paths = (const char *[]){"x"}}, &bytes, &err);
    CHECK(strstr(err.message, "unreadable: is compressed with zstd"), "the refusal is '%s'", err.message);
    meros_chains_free(&chains);
    return check_failures != 0;
}
