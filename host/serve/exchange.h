/* host/serve/exchange.h - one HTTP request and its reply, as libmicrohttpd's callbacks. Each connection has a thread
 * of its own, and a meros_client as its socket's context. */
#ifndef MEROS_EXCHANGE_H
#define MEROS_EXCHANGE_H
#include <microhttpd.h>

#include "host/serve/service.h"

/* What both callbacks are given. */
typedef struct {
    meros_service *service;
    atomic_int open; /* exchanges */
} meros_exchanges;

enum MHD_Result meros_exchange_step(void *exchanges, struct MHD_Connection *connection, const char *address,
                                    const char *method, const char *version, const char *data, size_t *bytes,
                                    void **state);
void meros_exchange_end(void *exchanges, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why);

#endif
