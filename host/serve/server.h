/* host/serve/server.h - a service over HTTP, as docs/serve.md describes. */
#ifndef MEROS_SERVER_H
#define MEROS_SERVER_H
#include "host/serve/service.h"

/* Starts zeroed. A signal's handler may use it. */
typedef struct {
    atomic_bool is_serving, must_stop;
} meros_server_state;

/* Opens the service, serves it until it must stop, and closes it. */
meros_status meros_serve(meros_service *service, meros_server_state *state, meros_error *err);

#endif
