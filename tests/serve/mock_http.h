/* tests/serve/mock_http.h - stands in for libmicrohttpd, so that a program can put requests to the server's own
 * callbacks with no socket. It defines that library's functions, so only one file of a program may include it. */
#ifndef MEROS_MOCK_HTTP_H
#define MEROS_MOCK_HTTP_H
#include <stdlib.h>
#include <sys/param.h>

#include "host/cli/cli.h"
#include "host/cli/offers.h"
#include "host/serve/exchange.h"
#include "host/serve/watch.h"

enum { MOCK_MOST_FIELDS = 24 };

typedef struct {
    enum MHD_ValueKind kind;
    meros_span name, value; /* each is followed by a NUL; a parameter without = has NULL for a value */
} mock_field;

/* One request. The caller fills the first part. */
struct MHD_Connection {
    const char *method, *address;
    int field_count;
    mock_field fields[MOCK_MOST_FIELDS];
    meros_span body;
    size_t piece;    /* bytes of it in each step */
    bool breaks_off; /* the client goes once it has sent the body, though more was expected */
    void (*take_reply)(unsigned status, meros_span content, const char *type);

    bool has_reply;
    meros_client client;
};

struct MHD_Response {
    meros_span content;
    char *copy;
    const char *type;
};

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind, const char *key)
{
    for (const mock_field *field = connection->fields; field < connection->fields + connection->field_count; field++)
        if (field->kind == kind && meros_span_is(field->name, key)) return field->value.at;
    return NULL;
}

int MHD_get_connection_values_n(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                MHD_KeyValueIteratorN iterator, void *iterator_cls)
{
    for (const mock_field *field = connection->fields; field < connection->fields + connection->field_count; field++)
        if (field->kind == kind)
            iterator(iterator_cls, kind, field->name.at, field->name.length, field->value.at, field->value.length);
    return 0;
}

const union MHD_ConnectionInfo *MHD_get_connection_info(struct MHD_Connection *connection,
                                                        enum MHD_ConnectionInfoType info_type, ...)
{
    static union MHD_ConnectionInfo info;
    info.socket_context = &connection->client;
    return info_type == MHD_CONNECTION_INFO_SOCKET_CONTEXT ? &info : NULL;
}

struct MHD_Response *MHD_create_response_from_buffer(size_t size, void *buffer, enum MHD_ResponseMemoryMode mode)
{
    static struct MHD_Response response;
    response = (struct MHD_Response){.content = {buffer, size}};
    if (mode == MHD_RESPMEM_PERSISTENT) return &response;
    if (!(response.copy = malloc(size))) return NULL;
    response.content.at = memcpy(response.copy, buffer, size);
    return &response;
}

enum MHD_Result MHD_add_response_header(struct MHD_Response *response, const char *header, const char *content)
{
    for (const char *c = content; *c; c++)
        if (*c < ' ' || *c > '~') abort();
    if (strcmp(header, "Content-Type") == 0) response->type = content;
    return MHD_YES;
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned status_code,
                                   struct MHD_Response *response)
{
    if (connection->has_reply) abort();
    connection->has_reply = true;
    connection->take_reply(status_code, response->content, response->type);
    return MHD_YES;
}

void MHD_destroy_response(struct MHD_Response *response)
{
    free(response->copy);
}

static inline void mock_add(struct MHD_Connection *request, enum MHD_ValueKind kind, meros_span name, meros_span value)
{
    if (request->field_count < MOCK_MOST_FIELDS)
        request->fields[request->field_count++] = (mock_field){kind, name, value};
}

/* Takes the steps that libmicrohttpd would. Returns whether the server then holds no more than it did before. */
static inline bool mock_exchange(meros_service *service, struct MHD_Connection *request)
{
    meros_exchanges all = {.service = service};
    const long long upload_room = service->upload_room, answer_room = service->answer_room;
    void *state = NULL;
    meros_span left = request->body;
    for (bool is_first = true, is_last = false; !is_last && !request->has_reply; is_first = false) {
        const size_t given = is_first ? 0 : MIN(left.length, request->piece);
        is_last = !is_first && !given;
        size_t bytes = given;
        if ((is_last && request->breaks_off) ||
            !meros_exchange_step(&all, request, request->address, request->method, "HTTP/1.1", left.at, &bytes, &state))
            break;
        if (bytes || (given && request->has_reply)) abort();
        left = (meros_span){left.at + given, left.length - given};
    }
    meros_exchange_end(&all, request, &state, MHD_REQUEST_TERMINATED_COMPLETED_OK);
    return !all.open && !service->held && !service->running && service->upload_room == upload_room &&
           service->answer_room == answer_room;
}

/* A service, with what it borrows. */
typedef struct {
    meros_settings settings;
    meros_session session;
    meros_offers offers;
    meros_service service;
} mock_server;

static inline void mock_say(const char *line)
{
    (void)line;
}

/* A bent helix as a PDB file, which the caller frees. */
static inline meros_buffer mock_structure(const char *chains, int length)
{
    meros_buffer text = {0};
    for (int i = 0; chains[i / length]; i++)
        meros_buffer_print(&text, "ATOM  %5d  CA  ALA %c%4d    %8.3f%8.3f%8.3f  1.00 80.00\n", i + 1,
                           chains[i / length], i % length + 1, 2.3 * cos(1.745 * i) + 0.004 * i * i,
                           2.3 * sin(1.745 * i), 1.5 * i);
    return text;
}

static inline meros_status mock_start(mock_server *server, command_id id, meros_error *err)
{
    server->settings.devices = "cpu";
    server->settings.threads = server->settings.input_count = 1;
    server->session = (meros_session){.settings = &server->settings,
                                      .say = mock_say,
                                      .command = commands[id].name,
                                      .options = json_object(),
                                      .deciding_options = json_object()};
    return meros_session_start(&server->session, err);
}

/* Makes the database "db" of two short chains in the current folder, and serves it within small limits. */
static inline meros_status mock_open(mock_server *server, meros_error *err)
{
    static const char *const structure = "two.pdb", *const database = "db";
    meros_buffer text = mock_structure("AB", 12);
    FILE *file = fopen(structure, "w");
    if (!file || fputs(text.data, file) < 0 || fclose(file)) abort();
    free(text.data);
    *server = (mock_server){.settings = default_settings(CREATEDB)};
    server->settings.inputs = &structure;
    server->settings.database = database;
    if (mock_start(server, CREATEDB, err) || meros_run_createdb(&server->session, err)) return err->status;
    meros_session_close(&server->session);

    server->settings = default_settings(SERVE);
    server->settings.inputs = &database;
    server->settings.allowed_hosts = "meros.example, lab.example";
    server->settings.max_upload = 8 << 10;
    server->settings.max_residues = 30;
    server->service = (meros_service){.session = &server->session, .offers = &server->offers};
    if (mock_start(server, SERVE, err) || meros_offers_make(&server->offers, err)) return err->status;
    return meros_service_open(&server->service, err);
}

#endif
