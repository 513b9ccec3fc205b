/* host/devices/together.h - runs one function for several devices at once, a thread for each. They are not OpenMP's
 * threads, since each may start a team of its own. */
#ifndef MEROS_TOGETHER_H
#define MEROS_TOGETHER_H

/* Calls run(context, 0) to run(context, count - 1), the first on this thread, and returns when all have. None may wait
 * for another: where a thread cannot be had, its call comes after the first. */
void meros_run_together(int count, void (*run)(void *context, int index), void *context);

#endif
