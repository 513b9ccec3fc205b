/* host/run/queue.h - a short queue of pointers from one thread to another. It is what bounds the pipeline's memory. */
#ifndef MEROS_QUEUE_H
#define MEROS_QUEUE_H
#include <pthread.h>
#include <stdbool.h>

enum { MEROS_QUEUE_LENGTH = 2 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void *items[MEROS_QUEUE_LENGTH];
    int first, count;
    bool is_closed;
} meros_queue;

#define MEROS_QUEUE_INITIALIZER ((meros_queue){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

/* Waits for room. False if the queue is closed: the item then stays the caller's. */
bool meros_queue_push(meros_queue *queue, void *item);
/* Waits for an item. NULL once the queue is closed and empty. */
void *meros_queue_pop(meros_queue *queue);
/* Either side may close it. */
void meros_queue_close(meros_queue *queue);

#endif
