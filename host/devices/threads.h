/* host/devices/threads.h - fits a run's threads to what the system lets it start. OpenMP ends the process when it
 * cannot start one, and login nodes limit them, by `ulimit -u` and `ulimit -v`. */
#ifndef MEROS_THREADS_H
#define MEROS_THREADS_H

/* That may live at once, each of --threads: the readers, and those of the calling thread, the devices and the writer.
 */
enum { MEROS_TEAMS = 4 };

/* From 1 to `wanted`: a value of --threads that leaves room for every team. */
int meros_startable_threads(int wanted);

#endif
