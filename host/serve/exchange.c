/* host/serve/exchange.c - a step comes for the headers, for each part of the body, and for the end. A reply can be
 * given only at the first and the last. */
#include "host/serve/exchange.h"

#include <stdlib.h>

#include "host/serve/guard.h"
#include "host/serve/replies.h"
#include "host/serve/request.h"
#include "host/serve/watch.h"

static const char API[] = "/api/v1/", INFO[] = "/api/v1/info";

/* Most clients do not look for a reply until they have sent everything. So a refused body is read and dropped, if it is
 * at most this far over the limit. */
enum { MOST_EXCESS = 256 << 20 };

typedef struct {
    meros_request request; /* without an offer, only its service and problem are set */
    const meros_asset *asset;
    uint64_t received;
    double start;
} exchange;

static meros_client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result set_parameter(void *request, enum MHD_ValueKind kind, const char *name, size_t name_bytes,
                                     const char *value, size_t value_bytes)
{
    (void)kind;
    if (strlen(name) != name_bytes || (value && strlen(value) != value_bytes))
        meros_refuse(&((meros_request *)request)->problem, MEROS_BAD_REQUEST, "bad_option", "a parameter holds a NUL");
    if (*name) meros_request_set(request, name, value ? value : "");
    return MHD_YES;
}

static uint64_t stated_length(struct MHD_Connection *connection)
{
    const char *length = header(connection, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static const char *methods_of(const exchange *self)
{
    return self->request.offer ? "POST" : "GET, HEAD";
}

static void begin(exchange *self, meros_service *service, struct MHD_Connection *connection, const char *address,
                  const char *method)
{
    meros_request *request = &self->request;
    meros_problem *problem = &request->problem;
    const meros_offer *offer =
        strncmp(address, API, strlen(API)) ? NULL : meros_service_offer(service, address + strlen(API));
    *self = (exchange){.request.service = service, .asset = meros_asset_at(address), .start = omp_get_wtime()};
    if (offer) meros_request_start(request, service, offer);

    const bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    const meros_provenance from = {header(connection, "Host"), header(connection, "Origin"),
                                   header(connection, "Sec-Fetch-Site"), header(connection, "Sec-Fetch-Mode")};
    meros_guard(problem, service->session->settings, &from, reads);
    if (!offer && !self->asset && strcmp(address, INFO) != 0)
        meros_refuse(problem, MEROS_NOT_FOUND, "not_found", "nothing is at this address; see %s", INFO);
    if (offer ? strcmp(method, "POST") != 0 : !reads)
        meros_refuse(problem, MEROS_WRONG_METHOD, "bad_method", "this address takes %s", methods_of(self));
    if (!offer) return;

    const char *type = header(connection, "Content-Type");
    if (type && meros_span_starts(meros_span_of(type), "multipart/"))
        meros_refuse(problem, MEROS_WRONG_MEDIA, "bad_body",
                     "send the file itself as the body, as curl --data-binary @FILE does");
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, set_parameter, request);
    meros_request_expect(request, stated_length(connection));
}

static void log_outcome(const exchange *self)
{
    const meros_request *request = &self->request;
    const meros_problem *problem = &request->problem;
    meros_session *session = request->service->session;
    if (problem->status)
        meros_say(session, "%s: %d %s: %s", request->offer->name, problem->status, problem->code, problem->message);
    else
        meros_say(session, "%s: 200 in %.3f s: %lld residues%s%s: %s", request->offer->name,
                  omp_get_wtime() - self->start, (long long)request->residues, request->shelf ? " against " : "",
                  request->shelf ? request->shelf->name : "", request->name);
}

static enum MHD_Result finish(exchange *self, struct MHD_Connection *connection, meros_client *client)
{
    meros_request *request = &self->request;
    if (request->offer) {
        meros_client_wait(client);
        meros_request_run(request, &client->is_cancelled);
        log_outcome(self);
    }
    meros_client_hurry(client, request->problem.status || !request->answer ? 0 : request->answer->content.size);
    if (request->problem.status) return meros_reply_problem(connection, &request->problem, methods_of(self));
    if (self->asset) return meros_reply_asset(connection, self->asset);
    if (!request->offer) return meros_reply_json(connection, meros_service_info(request->service));
    return meros_reply_answer(connection, request->answer);
}

enum MHD_Result meros_exchange_step(void *exchanges, struct MHD_Connection *connection, const char *address,
                                    const char *method, const char *version, const char *data, size_t *bytes,
                                    void **state)
{
    (void)version;
    meros_exchanges *all = exchanges;
    meros_client *client = client_of(connection);
    const uint64_t most = all->service->max_upload + MOST_EXCESS;
    exchange *self = *state;
    if (!self) {
        if (!client || !(self = *state = malloc(sizeof *self))) return MHD_NO;
        all->open++;
        meros_client_hurry(client, 0);
        begin(self, all->service, connection, address, method);
        const bool goes_on =
            !self->request.problem.status || (!header(connection, "Expect") && stated_length(connection) <= most);
        return goes_on ? MHD_YES : finish(self, connection, client);
    }
    if (!*bytes) return finish(self, connection, client);
    if (self->request.offer) meros_request_receive(&self->request, data, *bytes);
    meros_client_has_sent(client, *bytes);
    self->received += *bytes;
    *bytes = 0;
    return self->received <= most ? MHD_YES : MHD_NO;
}

void meros_exchange_end(void *exchanges, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why)
{
    (void)why;
    exchange *self = *state;
    if (!self) return;
    if (self->request.offer) meros_request_free(&self->request);
    free(self);
    *state = NULL;
    meros_client_hurry(client_of(connection), 0);
    ((meros_exchanges *)exchanges)->open--;
}
