/* tests/fuzz/fuzz_http.c - a request to the server, through to its reply; or, if the input starts with "HTTP/", the
 * headers that `download` gets. A request is written as it is sent, but with LF alone. Its header Piece says how many
 * bytes of the body arrive at once, and Gone that the client leaves before the end. */
#include "io/download/response.h"
#include "tests/fuzz/fuzz.h"
#include "tests/serve/mock_http.h"

static mock_server server;

static void read_response(meros_span text)
{
    meros_headers headers = {0};
    for (meros_span line; meros_next_line(&text, &line) && line.length;) meros_headers_add(&headers, line);
    const int64_t length = text.length ? (int64_t)text.length : -1;
    for (int is_part = 0; is_part < 2; is_part++) {
        meros_response response;
        if (meros_response_read(&response, &headers, length, is_part)) continue;
        REQUIRE(strlen(response.version.tag) < MEROS_TAG_BYTES && !strchr(response.version.tag, '\n'));
        REQUIRE(is_part ? response.first >= 0 && response.first + MAX(length, 1) <= response.version.size
                        : response.first == 0 && response.version.size == length);
    }
}

/* After the page's own code, nothing may open a tag or an entity but the paragraphs that hold the lines. */
static void check_report(meros_span report)
{
    static const char start[] = "<div id=\"report-lines\" hidden>";
    const char *at = memmem(report.at, report.length, start, strlen(start)), *const end = report.at + report.length;
    if (!at) return;
    for (at += strlen(start); at < end; at++)
        REQUIRE(*at == '<' ? end - at >= 3 && memcmp(at, "<p>", 3) == 0 : *at != '&' && !(*at & 0x80));
}

static void check_table(meros_span table)
{
    int columns = -1;
    for (meros_span line; meros_next_line(&table, &line);) {
        int tabs = 0;
        for (size_t i = 0; i < line.length; i++) tabs += line.at[i] == '\t';
        REQUIRE(columns < 0 || tabs == columns);
        columns = tabs;
    }
}

/* Nothing that a client sends may be a failure of the server's. */
static void check_reply(unsigned status, meros_span content, const char *type)
{
    REQUIRE(status == MHD_HTTP_OK || (status >= 400 && status < 500));
    if (strcmp(type, "application/json") != 0) return;
    json_t *document = json_loadb(content.at, content.length, 0, NULL), *file;
    REQUIRE(document && (status == MHD_HTTP_OK) == !json_object_get(document, "error"));
    const char *name;
    json_object_foreach(json_object_get(document, "files"), name, file)
    {
        const meros_span text = {json_string_value(file), json_string_length(file)};
        if (strstr(name, ".html")) check_report(text);
        if (strstr(name, ".tsv")) check_table(text);
    }
    json_decref(document);
}

static meros_span unescaped(char *text)
{
    return (meros_span){text, text ? MHD_http_unescape(text) : 0};
}

static void read_head(struct MHD_Connection *request, char *head)
{
    char *line = strsep(&head, "\n");
    request->method = strsep(&line, " ");
    request->address = line ? unescaped(strsep(&line, "?")).at : "";
    for (char *value; (value = strsep(&line, "&"));) {
        const meros_span name = unescaped(strsep(&value, "="));
        mock_add(request, MHD_GET_ARGUMENT_KIND, name, unescaped(value));
    }
    for (char *value; (value = strsep(&head, "\n"));) {
        const meros_span name = meros_span_of(strsep(&value, ":"));
        if (value) mock_add(request, MHD_HEADER_KIND, name, meros_span_of(value + strspn(value, " ")));
    }
    const char *piece = MHD_lookup_connection_value(request, MHD_HEADER_KIND, "Piece");
    request->piece = piece ? MAX(strtoul(piece, NULL, 10), 1) : SIZE_MAX;
    request->breaks_off = MHD_lookup_connection_value(request, MHD_HEADER_KIND, "Gone");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(server.service.dispatcher || mock_open(&server, &(meros_error){0}) == MEROS_OK);
    const meros_span text = {(const char *)data, size};
    if (meros_span_starts(text, "HTTP/")) {
        read_response(text);
        return 0;
    }
    const char *gap = memmem(text.at, size, "\n\n", 2);
    const size_t head_bytes = gap ? (size_t)(gap + 2 - text.at) : size;
    char *head = strndup(text.at, head_bytes);
    REQUIRE(head);
    struct MHD_Connection request = {.body = {text.at + head_bytes, size - head_bytes}, .take_reply = check_reply};
    read_head(&request, head);
    REQUIRE(mock_exchange(&server.service, &request));
    REQUIRE(request.has_reply || request.breaks_off);
    free(head);
    return 0;
}
