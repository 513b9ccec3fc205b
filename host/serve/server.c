/* host/serve/server.c - the socket is bound first, so that a port in use is found before a database has been loaded.
 * The calling thread then only keeps watch. */
#include "host/serve/server.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include "host/serve/exchange.h"
#include "host/serve/watch.h"

enum {
    PATROL_MS = 100,
    SPARE_CONNECTIONS = 512, /* beyond the queue: for uploads, idle browsers, and being told of a full queue */
    FINISH_SECONDS = 5,      /* that requests get, when the server is to stop */
    FAREWELL_SECONDS = 2     /* and then their replies */
};

static meros_status listen_at(int *listener, const meros_settings *settings, meros_error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%d", settings->port);
    struct addrinfo *found = NULL;
    const int failure = getaddrinfo(settings->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) return meros_fail(err, MEROS_E_USAGE, "--host %s: %s", settings->host, gai_strerror(failure));
    *listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool ok = *listener >= 0 && setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                    bind(*listener, found->ai_addr, found->ai_addrlen) == 0 && listen(*listener, SOMAXCONN) == 0;
    if (!ok)
        meros_fail(err, MEROS_E_IO, "cannot listen on port %s of %s: %m%s", port, settings->host,
                   errno == EADDRINUSE ? "; --port 0 takes any that is free" : "");
    freeaddrinfo(found);
    return ok ? MEROS_OK : err->status;
}

static void announce(meros_session *session, int listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(listener, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    if (!meros_span_starts(meros_span_of(host), "127.") && strcmp(host, "::1") != 0)
        meros_say(session, "whoever can reach this address may search: there is no password, and no encryption");
    meros_say(session, strchr(host, ':') ? "listening on http://[%s]:%s/" : "listening on http://%s:%s/", host, port);
}

static void note_connection(void *watch, struct MHD_Connection *connection, void **client,
                            enum MHD_ConnectionNotificationCode what)
{
    if (what == MHD_CONNECTION_NOTIFY_STARTED)
        *client =
            meros_watch_add(watch, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*client)
        meros_watch_remove(watch, *client);
}

static void patrol(meros_watch *watch, bool cancels_all)
{
    meros_watch_patrol(watch, cancels_all);
    poll(NULL, 0, PATROL_MS);
}

/* A device's present batch cannot be interrupted, so cancelled requests are waited for without a limit. */
static void wind_down(meros_exchanges *exchanges, meros_watch *watch)
{
    meros_service *service = exchanges->service;
    service->is_stopping = true;
    for (const double end = omp_get_wtime() + FINISH_SECONDS; service->held;) patrol(watch, omp_get_wtime() > end);
    for (const double end = omp_get_wtime() + FAREWELL_SECONDS; exchanges->open && omp_get_wtime() < end;)
        patrol(watch, true);
}

/* Takes over the listener. */
static meros_status serve(meros_service *service, int listener, meros_server_state *state, meros_error *err)
{
    meros_session *session = service->session;
    meros_exchanges exchanges = {.service = service};
    meros_watch watch = {.lock = PTHREAD_MUTEX_INITIALIZER};
    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        meros_exchange_step, &exchanges,
        MHD_OPTION_NOTIFY_COMPLETED, meros_exchange_end, &exchanges,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, &watch,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(session->settings->max_queue + SPARE_CONNECTIONS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)MEROS_PATIENCE,
        MHD_OPTION_END);
    /* clang-format on */
    if (!daemon) return meros_fail(err, MEROS_E_IO, "cannot start the HTTP server");
    state->is_serving = true;
    announce(session, listener);
    while (!state->must_stop) patrol(&watch, false);
    meros_say(session, "stopping");
    wind_down(&exchanges, &watch);
    MHD_stop_daemon(daemon);
    meros_say(session, "stopped; requests answered: %lld", (long long)service->answered);
    return MEROS_OK;
}

meros_status meros_serve(meros_service *service, meros_server_state *state, meros_error *err)
{
    int listener = -1;
    meros_status status = listen_at(&listener, service->session->settings, err);
    const bool opens = !status;
    if (opens) status = meros_service_open(service, err);
    if (!status)
        status = serve(service, listener, state, err);
    else if (listener >= 0)
        close(listener);
    if (opens) meros_service_close(service);
    return status;
}
