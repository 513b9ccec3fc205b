/* host/serve/dispatcher.h - the one thread that drives the devices. It takes the calls that requests make of their
 * stand-in crews, gives each an equal share of every round, and runs like work together. */
#ifndef MEROS_DISPATCHER_H
#define MEROS_DISPATCHER_H
#include "host/devices/relay.h"
#include "host/serve/shelves.h"

typedef struct meros_dispatcher meros_dispatcher;

/* One request's relay. All is borrowed. */
typedef struct {
    meros_relay relay;
    meros_dispatcher *dispatcher;
    const meros_shelf *shelf;
    const atomic_bool *is_cancelled; /* its calls then fail, at the end of the present round */
} meros_courier;

/* Calls of the devices so far, and how many of them served several requests. */
typedef struct {
    int64_t all, shared;
} meros_batch_counts;

/* No other thread may then use the crew. On failure *out is NULL. */
meros_status meros_dispatcher_open(meros_dispatcher **out, meros_crew *crew, meros_error *err);
/* These two from any thread. */
meros_courier meros_courier_to(meros_dispatcher *dispatcher, const meros_shelf *shelf, const atomic_bool *is_cancelled);
meros_batch_counts meros_dispatcher_counts(const meros_dispatcher *dispatcher);
/* Once no courier is in use. Accepts NULL. */
void meros_dispatcher_close(meros_dispatcher *dispatcher);

#endif
