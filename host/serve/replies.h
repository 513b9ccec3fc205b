/* host/serve/replies.h - what the server sends, with its headers. No header ever holds a client's text. */
#ifndef MEROS_REPLIES_H
#define MEROS_REPLIES_H
#include <jansson.h>
#include <microhttpd.h>

#include "host/run/guest.h"
#include "host/serve/problems.h"

/* One of the page's files. */
typedef struct {
    const char *address, *type, *text;
} meros_asset;

/* NULL if there is none at that address. */
const meros_asset *meros_asset_at(const char *address);

enum MHD_Result meros_reply_asset(struct MHD_Connection *connection, const meros_asset *asset);
/* Takes over the document, which may be NULL for a lack of memory. */
enum MHD_Result meros_reply_json(struct MHD_Connection *connection, json_t *document);
/* The file must last until it has been sent. */
enum MHD_Result meros_reply_answer(struct MHD_Connection *connection, const meros_guest_file *answer);
/* `methods` are those that the address takes. */
enum MHD_Result meros_reply_problem(struct MHD_Connection *connection, const meros_problem *problem,
                                    const char *methods);

#endif
