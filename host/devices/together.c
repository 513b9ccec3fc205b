/* host/devices/together.c - threads last for one call, which costs little beside work that is worth a device. */
#include "host/devices/together.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void (*run)(void *context, int index);
    void *context;
    int index;
    bool has_thread;
    pthread_t thread;
} call;

static void *make_call(void *argument)
{
    const call *own = argument;
    own->run(own->context, own->index);
    return NULL;
}

void meros_run_together(int count, void (*run)(void *context, int index), void *context)
{
    call calls[count];
    for (int i = 0; i < count; i++) {
        calls[i] = (call){.run = run, .context = context, .index = i};
        if (i > 0) calls[i].has_thread = pthread_create(&calls[i].thread, NULL, make_call, &calls[i]) == 0;
    }
    for (int i = 0; i < count; i++) {
        if (calls[i].has_thread)
            pthread_join(calls[i].thread, NULL);
        else
            run(context, i);
    }
}
