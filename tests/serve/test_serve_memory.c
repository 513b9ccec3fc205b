/* tests/serve/test_serve_memory.c - each allocation of a request fails in turn. The client gets the whole answer or a
 * failure of the server's, and the server gets all of its room back. Leaks show under the sanitizers. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "tests/check.h"
#include "tests/serve/mock_http.h"

static atomic_long countdown;

/* Clang links its sanitizers' allocators into the program, where these would displace them. */
#ifndef __clang__
/* OpenMP ends the process if it lacks memory. */
__attribute__((no_sanitize("address", "undefined", "thread"))) static bool fails(const void *caller)
{
    if (countdown <= 0 || --countdown) return false;
    Dl_info place;
    if (dladdr(caller, &place) && strstr(place.dli_fname, "libgomp")) return false;
    errno = ENOMEM;
    return true;
}

#define INTERPOSE(name, parameters, arguments)                                                                         \
    __attribute__((visibility("default"), no_sanitize("address", "undefined", "thread"))) void *name parameters        \
    {                                                                                                                  \
        static __typeof__(name) *real;                                                                                 \
        if (!real) real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                                 \
        return fails(__builtin_return_address(0)) ? NULL : real arguments;                                             \
    }

INTERPOSE(malloc, (size_t size), (size))
INTERPOSE(calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, (void *old, size_t size), (old, size))
#endif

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
        const bool is_clean = mock_exchange(service, &request), has_failed = atomic_exchange(&countdown, 0) <= 0;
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
