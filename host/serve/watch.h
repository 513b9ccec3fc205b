/* host/serve/watch.h - the open connections: cuts off those that are too slow, and notices those whose client has gone.
 * A timeout for silence alone would let a byte now and then hold a connection for ever. Safe from any thread. */
#ifndef MEROS_WATCH_H
#define MEROS_WATCH_H
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { MEROS_PATIENCE = 15 }; /* seconds */

typedef struct meros_client meros_client;
struct meros_client {
    int socket;
    _Atomic double deadline; /* infinite while the client is the one that waits */
    atomic_bool is_cancelled;
    meros_client *next, **link;
};

/* Starts zeroed but for the lock. */
typedef struct {
    pthread_mutex_t lock;
    meros_client *first;
} meros_watch;

/* NULL if memory ran out. The socket must stay open until the client is removed. */
meros_client *meros_watch_add(meros_watch *watch, int socket);
void meros_watch_remove(meros_watch *watch, meros_client *client);
/* To be called a few times a second. */
void meros_watch_patrol(meros_watch *watch, bool cancels_all);

/* Starts the client's clock, for its next request, or to take an answer of so many bytes. */
void meros_client_hurry(meros_client *client, size_t bytes);
/* Gives back the time that so many bytes may have taken. It cannot be saved up. */
void meros_client_has_sent(meros_client *client, size_t bytes);
/* Stops the clock. */
void meros_client_wait(meros_client *client);

#endif
