/* host/cli/serve.c - readies the process for serving, and stops the server on a signal. */
#include <signal.h>
#include <sys/resource.h>

#include "host/cli/offers.h"
#include "host/serve/server.h"

static meros_server_state state;

/* While the databases load there is nothing to wait for, and a second signal says not to wait. */
static void ask_to_stop(int number)
{
    if (!atomic_exchange(&state.must_stop, true) && state.is_serving) return;
    signal(number, SIG_DFL);
    raise(number);
}

/* Each connection takes a descriptor, of which the usual limit gives few. */
static void prepare_process(void)
{
    const struct sigaction stop = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

meros_status meros_run_serve(meros_session *session, meros_error *err)
{
    prepare_process();
    meros_offers offers;
    meros_status status = meros_offers_make(&offers, err);
    if (!status) status = meros_serve(&(meros_service){.session = session, .offers = &offers}, &state, err);
    meros_offers_free(&offers);
    return status;
}
