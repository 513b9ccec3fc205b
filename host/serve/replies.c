/* host/serve/replies.c - the page may load nothing but its own files, and no other page may load or frame anything. */
#include "host/serve/replies.h"

#include <stdlib.h>

#include "host/serve/answer.h"
#include "io/json.h"
#include "web/bundled.h"

#define UTF8 "; charset=utf-8"

static const char JSON[] = "application/json";

typedef struct {
    const char *name, *value;
} header;

static const header strict_headers[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const meros_asset assets[] = {
    {"/", "text/html" UTF8, meros_web_serve_page},
    {"/view.css", "text/css" UTF8, meros_web_style},
    {"/view.js", "text/javascript" UTF8, meros_web_script},
    {"/serve.css", "text/css" UTF8, meros_web_serve_style},
    {"/serve.js", "text/javascript" UTF8, meros_web_serve_script},
};

const meros_asset *meros_asset_at(const char *address)
{
    for (size_t a = 0; a < sizeof assets / sizeof *assets; a++)
        if (strcmp(assets[a].address, address) == 0) return &assets[a];
    return NULL;
}

/* Takes over the response, which may be NULL. `extra` may have no name. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, struct MHD_Response *response,
                             const char *type, header extra)
{
    if (!response) return MHD_NO;
    bool ok = MHD_add_response_header(response, "Content-Type", type) &&
              (!extra.name || MHD_add_response_header(response, extra.name, extra.value));
    for (size_t h = 0; ok && h < sizeof strict_headers / sizeof *strict_headers; h++)
        ok = MHD_add_response_header(response, strict_headers[h].name, strict_headers[h].value);
    const enum MHD_Result result = ok ? MHD_queue_response(connection, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *borrowing(const void *data, size_t bytes)
{
    return MHD_create_response_from_buffer(bytes, (void *)data, MHD_RESPMEM_PERSISTENT);
}

/* Takes over the document. */
static struct MHD_Response *holding(json_t *document)
{
    enum { DIGITS = 15 }; /* so that 0.7 stays 0.7 */
    char *text = document ? json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(DIGITS)) : NULL;
    json_decref(document);
    if (!text) return NULL;
    const size_t length = strlen(text);
    text[length] = '\n';
    struct MHD_Response *response = MHD_create_response_from_buffer(length + 1, text, MHD_RESPMEM_MUST_COPY);
    free(text);
    return response;
}

enum MHD_Result meros_reply_asset(struct MHD_Connection *connection, const meros_asset *asset)
{
    return reply(connection, MHD_HTTP_OK, borrowing(asset->text, strlen(asset->text)), asset->type, (header){0});
}

enum MHD_Result meros_reply_json(struct MHD_Connection *connection, json_t *document)
{
    return reply(connection, MHD_HTTP_OK, holding(document), JSON, (header){0});
}

enum MHD_Result meros_reply_answer(struct MHD_Connection *connection, const meros_guest_file *answer)
{
    struct MHD_Response *response = borrowing(answer->content.data, answer->content.size);
    const char *name = meros_answer_name(answer);
    if (!name) return reply(connection, MHD_HTTP_OK, response, JSON, (header){0});
    char disposition[sizeof answer->suffix + 32];
    snprintf(disposition, sizeof disposition, "attachment; filename=\"meros_%s\"", name);
    return reply(connection, MHD_HTTP_OK, response, "text/plain" UTF8, (header){"Content-Disposition", disposition});
}

enum MHD_Result meros_reply_problem(struct MHD_Connection *connection, const meros_problem *problem,
                                    const char *methods)
{
    json_t *document =
        json_pack("{s:{s:s, s:o}}", "error", "code", problem->code, "message", meros_json_text(problem->message));
    const header extra = problem->status == MEROS_WRONG_METHOD  ? (header){"Allow", methods}
                         : problem->status == MEROS_UNAVAILABLE ? (header){"Retry-After", "2"}
                                                                : (header){0};
    return reply(connection, problem->status, holding(document), JSON, extra);
}
