/* host/cli/spinning.c - by default GCC's OpenMP has an idle thread spin for some milliseconds. On cores that are shared
 * with other work, that holds up the very thread that it waits for. The runtime reads its environment as it is loaded,
 * so the program links its own copy, whose constructor runs after this one. */
#include <stdlib.h>

/* The count takes about as long as waking a thread does, so idle cores lose nothing. The user's own choice stands. */
__attribute__((constructor(101))) static void spin_briefly(void)
{
    if (!getenv("OMP_WAIT_POLICY")) setenv("GOMP_SPINCOUNT", "3000", 0);
}
