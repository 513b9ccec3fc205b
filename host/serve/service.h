/* host/serve/service.h - what the server offers, and the limits within which it does. It knows nothing of sockets.
 * Once it is open, any number of threads may use it. */
#ifndef MEROS_SERVICE_H
#define MEROS_SERVICE_H
#include <semaphore.h>

#include "host/commands/commands.h"
#include "host/serve/dispatcher.h"

/* A command that clients may run. */
typedef struct {
    const char *name;
    meros_command *run;
    bool needs_database, cuts_chains;
    meros_settings defaults;
    json_t *options; /* those that clients may set, with their defaults */
} meros_offer;

enum { MEROS_OFFERS = 4 };

typedef struct {
    meros_offer offer[MEROS_OFFERS];
    /* `name` is among an offer's options. The settings borrow the value, which is empty if none was given. */
    meros_status (*set_option)(meros_settings *settings, const char *name, const char *value, meros_error *err);
} meros_offers;

/* Starts zeroed but for the first two fields, which are borrowed. */
typedef struct {
    meros_session *session;
    const meros_offers *offers;

    meros_shelves shelves;
    meros_dispatcher *dispatcher;

    int64_t max_upload, max_answer;        /* bytes, of one request */
    atomic_llong upload_room, answer_room; /* bytes that all may still take */
    size_t request_memory;                 /* that a running request plans for */
    sem_t readers, runners;                /* places for those that parse, and that run */
    atomic_int held, running;              /* requests that are whole and unanswered; those of them that run */
    atomic_llong answered;
    atomic_bool is_stopping;
} meros_service;

/* The caller closes it, also on failure. */
meros_status meros_service_open(meros_service *service, meros_error *err);
/* NULL if there is none of that name. */
const meros_offer *meros_service_offer(const meros_service *service, const char *name);
/* The document of /api/v1/info. NULL if memory ran out. */
json_t *meros_service_info(const meros_service *service);
void meros_service_close(meros_service *service);

#endif
