/* io/download/http.c - redirects are followed here, since libcurl's own rule cannot depend on the step before. */
#include "io/download/http.h"

#include <curl/curl.h>
#include <omp.h>
#include <stdlib.h>

enum { MOST_REDIRECTS = 10, RECEIVE_BYTES = 512 << 10 };
enum { OK = 200, PARTIAL = 206, TIMEOUT = 408, OUT_OF_RANGE = 416, TOO_MANY = 429, SERVER_FAULT = 500 };

typedef struct {
    const meros_request *request;
    CURL *curl;
    meros_headers seen;
    double heard_at;
    bool has_begun, is_stopped;
    const char *fault; /* why the body is not the file */
} exchange;

static bool is_secure(const char *url)
{
    return meros_span_starts(meros_span_of(url), "https://");
}

bool meros_is_web_address(const char *url)
{
    return is_secure(url) || meros_span_starts(meros_span_of(url), "http://");
}

static long status_of(const exchange *x)
{
    long status = 0;
    curl_easy_getinfo(x->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool sends_file(const exchange *x)
{
    return status_of(x) == OK || status_of(x) == PARTIAL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type */
static size_t on_header(char *text, size_t size, size_t count, void *headers)
{
    meros_headers_add(headers, (meros_span){text, size * count});
    return size * count;
}

static bool begin(exchange *x)
{
    x->has_begun = true;
    curl_off_t length = -1;
    long protocol = 0;
    curl_easy_getinfo(x->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    curl_easy_getinfo(x->curl, CURLINFO_HTTP_VERSION, &protocol);
    meros_response response;
    x->fault = meros_response_read(&response, &x->seen, length, status_of(x) == PARTIAL);
    response.has_its_end |= protocol >= CURL_HTTP_VERSION_2_0;
    return !x->fault && x->request->begin(x->request->context, &response);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type */
static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    exchange *x = context;
    if (!sends_file(x)) return size * count;
    x->is_stopped =
        (!x->has_begun && !begin(x)) || !x->request->receive(x->request->context, (meros_span){bytes, size * count});
    x->heard_at = omp_get_wtime();
    return x->is_stopped ? 0 : size * count;
}

static int on_tick(void *context, curl_off_t total, curl_off_t received, curl_off_t to_send, curl_off_t sent)
{
    (void)total, (void)received, (void)to_send, (void)sent;
    const exchange *x = context;
    return omp_get_wtime() - x->heard_at > x->request->patience;
}

static void configure(exchange *x, char error[CURL_ERROR_SIZE])
{
    CURL *curl = x->curl;
    char range[48];
    snprintf(range, sizeof range, x->request->wants_one_byte ? "%1$lld-%1$lld" : "%lld-", (long long)x->request->first);
    if (x->request->first || x->request->wants_one_byte) curl_easy_setopt(curl, CURLOPT_RANGE, range);
    const char *certificates = getenv("CURL_CA_BUNDLE");
    if (certificates && *certificates) curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "meros/" MEROS_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &x->seen);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, x);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, x);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static CURLcode follow(exchange *x)
{
    const char *url = x->request->url;
    for (int redirects = 0;; redirects++) {
        const bool was_secure = is_secure(url);
        x->heard_at = omp_get_wtime();
        CURLcode code = curl_easy_setopt(x->curl, CURLOPT_URL, url);
        if (!code) code = curl_easy_perform(x->curl);
        if (code || curl_easy_getinfo(x->curl, CURLINFO_REDIRECT_URL, &url) || !url) return code;
        x->fault = !meros_is_web_address(url)      ? "it redirects to something other than http or https"
                   : was_secure && !is_secure(url) ? "it redirects from https to http"
                   : redirects == MOST_REDIRECTS   ? "it redirects too often"
                                                   : NULL;
        if (x->fault) return code;
    }
}

static meros_http_outcome judge(exchange *x, CURLcode code, const char *error, meros_error *cause)
{
    if (!code && !x->has_begun && sends_file(x)) x->fault = "the server sent an empty file";
    if (x->fault) {
        meros_fail(cause, MEROS_E_IO, "%s", x->fault);
        return MEROS_HTTP_LASTING_FAULT;
    }
    if (x->is_stopped || (!code && x->has_begun)) return MEROS_HTTP_DONE;
    if (code == CURLE_ABORTED_BY_CALLBACK) {
        meros_fail(cause, MEROS_E_IO, "nothing came for %.0f s", x->request->patience);
        return MEROS_HTTP_STALLED;
    }
    if (code) {
        meros_fail(cause, MEROS_E_IO, "%s", *error ? error : curl_easy_strerror(code));
        const bool lasts = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                           code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
        return lasts ? MEROS_HTTP_LASTING_FAULT : MEROS_HTTP_PASSING_FAULT;
    }
    const long status = status_of(x);
    meros_fail(cause, MEROS_E_IO, "the server answered with status %ld", status);
    if (status == OUT_OF_RANGE) return MEROS_HTTP_OUT_OF_RANGE;
    return status == TIMEOUT || status == TOO_MANY || status >= SERVER_FAULT ? MEROS_HTTP_PASSING_FAULT
                                                                             : MEROS_HTTP_LASTING_FAULT;
}

meros_http_outcome meros_http_get(const meros_request *request, meros_error *cause)
{
    exchange x = {.request = request, .curl = curl_easy_init()};
    if (!x.curl) {
        meros_fail(cause, MEROS_E_IO, "libcurl cannot start");
        return MEROS_HTTP_LASTING_FAULT;
    }
    char error[CURL_ERROR_SIZE] = "";
    configure(&x, error);
    const meros_http_outcome outcome = judge(&x, follow(&x), error, cause);
    curl_easy_cleanup(x.curl);
    return outcome;
}
