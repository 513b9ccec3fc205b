/* tests/serve/test_serve_memory.c - each allocation of a request fails in turn. The client gets the whole answer or a
 * failure of the server's, and the server gets all of its room back. Leaks show under the sanitizers. */
#include <unistd.h>

#include "tests/check.h"
#include "tests/scarce_memory.h"
#include "tests/serve/mock_http.h"

static unsigned reply_status;
static char reply[1 << 18];

static void keep_reply(unsigned status, meros_span content, const char *type)
{
    (void)type;
    reply_status = status;
    snprintf(reply, sizeof reply, "%.*s", (int)content.length, content.at);
}

/* `options` are names and values in turn. Returns how many allocations there were. */
static long sweep(meros_service *service, const char *address, const char *const *options, meros_span body)
{
    static char whole[sizeof reply];
    struct MHD_Connection asked = {
        .method = "POST", .address = address, .body = body, .piece = body.length / 2, .take_reply = keep_reply};
    mock_add(&asked, MHD_HEADER_KIND, meros_span_of("Host"), meros_span_of("localhost"));
    for (; *options; options += 2)
        mock_add(&asked, MHD_GET_ARGUMENT_KIND, meros_span_of(options[0]), meros_span_of(options[1]));
    for (long n = 0;; n++) {
        struct MHD_Connection request = asked;
        countdown = n;
        const bool is_clean = mock_exchange(service, &request), has_failed = allocation_has_failed();
        if (!n) memcpy(whole, reply, sizeof whole);
        CHECK(is_clean, "%s, allocation %ld: the server holds more than before", address, n);
        CHECK(!request.has_reply || (n && reply_status >= 500) || (reply_status == 200 && strcmp(reply, whole) == 0),
              "%s, allocation %ld: status %u: %.300s", address, n, reply_status, reply);
        if (!has_failed) return n - 1;
    }
}

int main(void)
{
    static mock_server server;
    char folder[] = "/tmp/meros-serve-XXXXXX", command[64];
    if (!mkdtemp(folder) || chdir(folder)) return 1;
    meros_error err;
    require(mock_open(&server, &err), &err);
    meros_buffer text = mock_structure("A", 12);
    const meros_span body = {text.data, text.size};
    const long count =
        sweep(&server.service, "/api/v1/search",
              (const char *[]){"name", "é<.pdb", "report", "", "format", "query,q_tm,metadata", NULL}, body) +
        sweep(&server.service, "/api/v1/annotate", (const char *[]){"file", "domains.tsv", NULL}, body);
    printf("allocations: %ld\n", count);
    free(text.data);
    meros_service_close(&server.service);
    meros_offers_free(&server.offers);
    meros_session_close(&server.session);
    snprintf(command, sizeof command, "rm -r %s", folder);
    return system(command) || check_failures ? 1 : count ? 0 : TEST_SKIPPED;
}
