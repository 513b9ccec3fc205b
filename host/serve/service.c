/* host/serve/service.c - shares out the host's memory in eighths: 1 to uploads that wait, 2 to parsing, 1 to running
 * requests, 1 to answers, and the rest as in any run, to the devices and the pages of mapped files. */
#include "host/serve/service.h"

#include <sys/param.h>

#include "io/json.h"

enum {
    PARSING_FACTOR = 16, /* the most that parsing takes, for each byte of text */
    LEAST_REQUEST_MEMORY = 16 << 20,
    LARGEST_ANSWER = 128 << 20
};

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return MAX(least, MIN(value, most));
}

static void share_memory(meros_service *service)
{
    meros_session *session = service->session;
    const meros_settings *settings = session->settings;
    const int64_t eighth = (int64_t)(session->limits.memory / 8);
    service->max_upload = clamp(settings->max_upload, 1, 2 * eighth / PARSING_FACTOR);
    if (service->max_upload < settings->max_upload)
        meros_say(session, "uploads may have %lld MiB: more could not be read within %zu MiB of memory",
                  (long long)(service->max_upload >> 20), session->limits.memory >> 20);
    service->upload_room = service->answer_room = eighth;
    service->max_answer = clamp(eighth / 4, 1, LARGEST_ANSWER);
    const int64_t runners = clamp(eighth / LEAST_REQUEST_MEMORY, 1, settings->max_queue);
    service->request_memory = eighth / runners;
    sem_init(&service->runners, 0, runners);
    sem_init(&service->readers, 0,
             clamp(2 * eighth / PARSING_FACTOR / service->max_upload, 1, session->limits.threads + 1));
}

meros_status meros_service_open(meros_service *service, meros_error *err)
{
    share_memory(service);
    if (meros_shelves_open(&service->shelves, service->session, err)) return err->status;
    return meros_dispatcher_open(&service->dispatcher, service->session->crew, err);
}

const meros_offer *meros_service_offer(const meros_service *service, const char *name)
{
    for (const meros_offer *offer = service->offers->offer; offer < service->offers->offer + MEROS_OFFERS; offer++)
        if (strcmp(offer->name, name) == 0) return offer;
    return NULL;
}

json_t *meros_service_info(const meros_service *service)
{
    json_t *databases = json_array(), *commands = json_object();
    bool ok = true;
    for (int s = 0; s < service->shelves.count; s++) {
        const meros_shelf *shelf = &service->shelves.shelf[s];
        const json_int_t domains = meros_db_count(shelf->db);
        ok &= json_array_append_new(databases, json_pack("{s:s, s:I}", "name", shelf->name, "domains", domains)) == 0;
    }
    for (const meros_offer *offer = service->offers->offer; offer < service->offers->offer + MEROS_OFFERS; offer++)
        ok &= json_object_set_new(commands, offer->name, json_deep_copy(offer->options)) == 0;
    const meros_settings *settings = service->session->settings;
    const meros_batch_counts batches = meros_dispatcher_counts(service->dispatcher);
    json_t *info =
        json_pack("{s:s, s:o, s:o, s:o, s:{s:I, s:i, s:i, s:I}, s:{s:i, s:I}, s:{s:I, s:I}}", "version", MEROS_VERSION,
                  "device", meros_json_text(meros_crew_name(service->session->crew)), "databases", databases,
                  "commands", commands, "limits", "upload_bytes", (json_int_t)service->max_upload, "residues",
                  settings->max_residues, "queue", settings->max_queue, "answer_bytes", (json_int_t)service->max_answer,
                  "requests", "held", (int)service->held, "answered", (json_int_t)service->answered, "batches", "all",
                  (json_int_t)batches.all, "shared", (json_int_t)batches.shared);
    if (!ok) json_decref(info);
    return ok ? info : NULL;
}

void meros_service_close(meros_service *service)
{
    meros_dispatcher_close(service->dispatcher);
    meros_shelves_close(&service->shelves);
    sem_destroy(&service->readers);
    sem_destroy(&service->runners);
}
