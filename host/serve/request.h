/* host/serve/request.h - one structure's way through the service, from its parameters to its answer or its refusal.
 * Each step does nothing once the request is refused. One thread at a time may use a request. */
#ifndef MEROS_REQUEST_H
#define MEROS_REQUEST_H
#include "host/serve/problems.h"
#include "host/serve/service.h"

/* Must not move. Texts are borrowed from the parameters. */
typedef struct {
    meros_service *service;
    const meros_offer *offer;
    const meros_shelf *shelf; /* NULL if the command needs none */
    meros_settings settings;
    const char *name, *wanted_file;
    meros_buffer upload;
    int64_t residues;
    meros_guest guest;

    meros_problem problem;
    const meros_guest_file *answer; /* the JSON, or the wanted file */
} meros_request;

/* The caller frees it, once the answer has been sent. */
void meros_request_start(meros_request *request, meros_service *service, const meros_offer *offer);
void meros_request_set(meros_request *request, const char *name, const char *value);
/* Refuses at once what is known to be too much. `bytes` is 0 if the size is not known. */
void meros_request_expect(meros_request *request, uint64_t bytes);
void meros_request_receive(meros_request *request, const char *data, size_t bytes);
/* Returns when there is an answer or a problem, which is soon after it is cancelled. */
void meros_request_run(meros_request *request, const atomic_bool *is_cancelled);
void meros_request_free(meros_request *request);

#endif
