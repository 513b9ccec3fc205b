/* profiling/bench_filter.c - the CPU seconds of opening a database and of filtering it, and the rows that are left.
 * Usage: bench_filter DB THREADS [--target-list FILE | FIELD=VALUE...] */
#include <stdlib.h>
#include <time.h>

#include "io/database.h"

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    if (argc < 3) return 2;
    const bool has_list = argc == 5 && strcmp(argv[3], "--target-list") == 0;
    const meros_database_filter filter = {.name_list = has_list ? argv[4] : NULL,
                                          .condition_count = has_list ? 0 : argc - 3,
                                          .conditions = (const char *const *)argv + 3};
    meros_database *database = NULL;
    meros_error err;
    const double start = cpu_seconds();
    meros_status status = meros_database_open(&database, argv[1], &err);
    const double opened = cpu_seconds();
    if (!status) status = meros_database_restrict(database, &filter, (int)strtol(argv[2], NULL, 10), &err);
    if (status)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("%g %g %lld\n", opened - start, cpu_seconds() - opened,
               (long long)meros_database_allowed_count(database));
    meros_database_close(database);
    return status != MEROS_OK;
}
