/* host/serve/watch.c - shutting a socket down wakes its thread, which then ends as if the client had hung up. */
#include "host/serve/watch.h"

#include <math.h>
#include <omp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

static const double SLOWEST_LINK = 16 << 10; /* bytes a second */

meros_client *meros_watch_add(meros_watch *watch, int socket)
{
    meros_client *client = malloc(sizeof *client);
    if (!client) return NULL;
    pthread_mutex_lock(&watch->lock);
    *client = (meros_client){.socket = socket, .next = watch->first, .link = &watch->first};
    meros_client_hurry(client, 0);
    if (client->next) client->next->link = &client->next;
    watch->first = client;
    pthread_mutex_unlock(&watch->lock);
    return client;
}

void meros_watch_remove(meros_watch *watch, meros_client *client)
{
    pthread_mutex_lock(&watch->lock);
    *client->link = client->next;
    if (client->next) client->next->link = client->link;
    pthread_mutex_unlock(&watch->lock);
    free(client);
}

static bool has_hung_up(const meros_client *client)
{
    return poll(&(struct pollfd){.fd = client->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

void meros_watch_patrol(meros_watch *watch, bool cancels_all)
{
    const double now = omp_get_wtime();
    pthread_mutex_lock(&watch->lock);
    for (meros_client *client = watch->first; client; client = client->next) {
        const double deadline = client->deadline;
        if (now > deadline) shutdown(client->socket, SHUT_RDWR);
        if (cancels_all || (isinf(deadline) && has_hung_up(client))) client->is_cancelled = true;
    }
    pthread_mutex_unlock(&watch->lock);
}

void meros_client_hurry(meros_client *client, size_t bytes)
{
    client->deadline = omp_get_wtime() + MEROS_PATIENCE + (double)bytes / SLOWEST_LINK;
}

/* Only the client's own thread writes the deadline. */
void meros_client_has_sent(meros_client *client, size_t bytes)
{
    client->deadline = fmin(client->deadline + (double)bytes / SLOWEST_LINK, omp_get_wtime() + MEROS_PATIENCE);
}

void meros_client_wait(meros_client *client)
{
    client->deadline = INFINITY;
}
