/* host/run/queue.c - with one thread on each side, at most one of them waits, so one condition serves both. */
#include "host/run/queue.h"

bool meros_queue_push(meros_queue *queue, void *item)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed && queue->count == MEROS_QUEUE_LENGTH) pthread_cond_wait(&queue->changed, &queue->lock);
    const bool is_open = !queue->is_closed;
    if (is_open) queue->items[(queue->first + queue->count++) % MEROS_QUEUE_LENGTH] = item;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return is_open;
}

void *meros_queue_pop(meros_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed && !queue->count) pthread_cond_wait(&queue->changed, &queue->lock);
    void *item = NULL;
    if (queue->count) {
        item = queue->items[queue->first];
        queue->first = (queue->first + 1) % MEROS_QUEUE_LENGTH;
        queue->count--;
    }
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return item;
}

void meros_queue_close(meros_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
