/* host/serve/request.c - a request runs the command line's own command, as a guest, on its connection's thread. */
#include "host/serve/request.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/serve/answer.h"

enum { LONGEST_NAME = 255, MOST_THREADS = 8 /* a request's own work is too short for more to be worth starting */ };

static double mebibytes(int64_t bytes)
{
    return (double)bytes / (1 << 20);
}

void meros_request_start(meros_request *request, meros_service *service, const meros_offer *offer)
{
    *request = (meros_request){.service = service,
                               .offer = offer,
                               .shelf = offer->needs_database ? service->shelves.shelf : NULL,
                               .settings = offer->defaults,
                               .name = "query",
                               .guest = {.own_room = service->max_answer, .shared_room = &service->answer_room}};
    request->settings.headers = true;
    request->settings.cath_names = service->session->settings->cath_names;
}

static void refuse_for_memory(meros_request *request)
{
    meros_refuse(&request->problem, MEROS_UNAVAILABLE, "busy", "the server's memory is full; try again soon");
}

static void set_name(meros_request *request, const char *name)
{
    errno = 0;
    json_t *as_utf8 = json_string(name);
    if (!as_utf8 && errno == ENOMEM) refuse_for_memory(request);
    if (as_utf8 && *name && strlen(name) <= LONGEST_NAME && !strchr(name, '/'))
        request->name = name;
    else
        meros_refuse(&request->problem, MEROS_BAD_REQUEST, "bad_option",
                     "name takes a file's name without its folder: 1 to %d bytes of UTF-8", LONGEST_NAME);
    json_decref(as_utf8);
}

void meros_request_set(meros_request *request, const char *name, const char *value)
{
    meros_problem *problem = &request->problem;
    meros_error err;
    if (problem->status) return;
    if (strcmp(name, "name") == 0) {
        set_name(request, value);
    } else if (strcmp(name, "file") == 0) {
        request->wanted_file = value;
        request->settings.report |= strcmp(value, MEROS_REPORT_FILE) == 0;
    } else if (strcmp(name, "database") == 0 && request->offer->needs_database) {
        if (!(request->shelf = meros_shelves_find(&request->service->shelves, value)))
            meros_refuse(problem, MEROS_NOT_FOUND, "no_database", "no database '%.200s'; /api/v1/info lists them",
                         value);
    } else if (!json_object_get(request->offer->options, name)) {
        meros_refuse(problem, MEROS_BAD_REQUEST, "bad_option",
                     "%s has no option '%.200s' here; /api/v1/info lists them", request->offer->name, name);
    } else if (request->service->offers->set_option(&request->settings, name, value, &err)) {
        meros_refuse(problem, MEROS_BAD_REQUEST, "bad_option", "%s", err.message);
    }
}

static void check_size(meros_request *request, uint64_t bytes)
{
    const int64_t most = request->service->max_upload;
    if (bytes > (uint64_t)most)
        meros_refuse(&request->problem, MEROS_TOO_LARGE, "too_large", "the file is larger than the limit of %.4g MiB",
                     mebibytes(most));
}

static void check_queue(meros_request *request, bool has_place)
{
    const int most = request->service->session->settings->max_queue;
    if (request->service->is_stopping)
        meros_refuse(&request->problem, MEROS_UNAVAILABLE, "stopping", "the server is stopping");
    if (!has_place)
        meros_refuse(&request->problem, MEROS_UNAVAILABLE, "busy",
                     "the queue is full, with %d request%s; try again soon", most, most == 1 ? "" : "s");
}

void meros_request_expect(meros_request *request, uint64_t bytes)
{
    check_size(request, bytes);
    check_queue(request, request->service->held < request->service->session->settings->max_queue);
}

static void drop_upload(meros_request *request)
{
    request->service->upload_room += (long long)request->upload.size;
    meros_buffer_free(&request->upload);
}

/* An upload that is still on its way takes no place in the queue, so one that stalls keeps nobody out. */
void meros_request_receive(meros_request *request, const char *data, size_t bytes)
{
    meros_buffer *upload = &request->upload;
    check_size(request, upload->size + bytes);
    if (!request->problem.status) {
        const long long taken = (long long)bytes;
        meros_buffer_append(upload, data, bytes);
        if (upload->failed || atomic_fetch_sub(&request->service->upload_room, taken) < taken)
            refuse_for_memory(request);
    }
    if (request->problem.status) drop_upload(request);
}

/* Only what is the client's own doing is told to it: other messages may name the server's files. */
static void note_failure(meros_request *request, const meros_error *err)
{
    meros_problem *problem = &request->problem;
    if (request->guest.lacks_own_room)
        meros_refuse(problem, MEROS_UNUSABLE, "answer_too_large",
                     "the answer is larger than the limit of %.4g MiB; ask for fewer hits or columns",
                     mebibytes(request->service->max_answer));
    if (request->guest.lacks_shared_room) refuse_for_memory(request);
    if (err->status == MEROS_E_USAGE) meros_refuse(problem, MEROS_BAD_REQUEST, "bad_option", "%s", err->message);
    if (problem->status) return;
    meros_say(request->service->session, "%s", err->message);
    meros_refuse(problem, MEROS_INTERNAL, "failed", "the server failed; its log says why");
}

/* The reader's causes start with a word and a colon. */
static void refuse_structure(meros_request *request, const meros_error *err)
{
    char code[sizeof request->problem.code];
    const size_t length = strcspn(err->message, ":");
    if (err->status != MEROS_E_FORMAT || length >= sizeof code || !err->message[length]) {
        note_failure(request, err);
        return;
    }
    snprintf(code, sizeof code, "%.*s", (int)length, err->message);
    meros_refuse(&request->problem, strcmp(code, "too_large") == 0 ? MEROS_TOO_LARGE : MEROS_UNUSABLE, code, "%s:%s",
                 request->name, err->message + length + 1);
}

static void read_upload(meros_request *request, meros_session *session)
{
    meros_service *service = request->service;
    const long long bytes = (long long)request->upload.size;
    meros_error err;
    if (meros_session_inputs(session, &err)) {
        note_failure(request, &err);
        return;
    }
    session->inputs.largest_file = service->max_upload;
    TEMP_FAILURE_RETRY(sem_wait(&service->readers));
    if (meros_read_bytes(&request->guest.chains, &session->inputs, &request->upload, &err))
        refuse_structure(request, &err);
    service->upload_room += bytes;
    request->residues = meros_chains_residues(&request->guest.chains);
    const int32_t most = service->session->settings->max_residues;
    if (request->residues > most)
        meros_refuse(&request->problem, MEROS_TOO_LARGE, "too_many_residues",
                     "%s: has %lld residues, and the limit is %d%s", request->name, (long long)request->residues, most,
                     request->guest.chains.count > 1 ? "; choose one chain" : "");
    if (request->problem.status) meros_chains_free(&request->guest.chains);
    sem_post(&service->readers);
}

static meros_status run_command(meros_request *request, meros_session *session, meros_relay *relay, meros_error *err)
{
    meros_service *service = request->service;
    const meros_session *host = service->session;
    TEMP_FAILURE_RETRY(sem_wait(&service->runners));
    const int threads = host->limits.threads / ++service->running;
    session->limits = (meros_limits){.threads = MAX(1, MIN(threads, MOST_THREADS)), .memory = service->request_memory};
    session->devices = meros_devices_of(meros_crew_stand_in(host->crew, &session->limits, relay));
    session->crew = session->devices ? session->devices->crew : NULL;
    if (session->crew && request->shelf)
        session->index = meros_index_stand_in(request->shelf->db->index, session->crew);
    const bool is_ready = session->crew && (session->index || !request->shelf) && session->options;
    const meros_status status = is_ready ? request->offer->run(session, err) : meros_out_of_memory(err);
    service->running--;
    sem_post(&service->runners);
    return status;
}

static void say_nothing(const char *line)
{
    (void)line;
}

static void compute(meros_request *request, const atomic_bool *is_cancelled)
{
    const meros_shelf *shelf = request->shelf;
    request->settings.input_count = 1;
    request->settings.inputs = &request->name;
    request->settings.database = shelf ? shelf->name : NULL;
    meros_session session = {.settings = &request->settings,
                             .say = say_nothing,
                             .command = request->offer->name,
                             .options = json_object(),
                             .embedder = shelf ? &shelf->db->embedder : NULL,
                             .segmenter = request->offer->cuts_chains && !request->settings.no_segment
                                              ? request->service->session->segmenter
                                              : NULL,
                             .database = shelf ? shelf->db->database : NULL,
                             .guest = &request->guest};
    meros_courier courier = meros_courier_to(request->service->dispatcher, shelf, is_cancelled);
    meros_error err;
    read_upload(request, &session);
    if (!request->problem.status && run_command(request, &session, &courier.relay, &err)) {
        if (*is_cancelled) meros_refuse(&request->problem, MEROS_UNAVAILABLE, "stopping", "the request was cancelled");
        note_failure(request, &err);
    }
    session.embedder = session.segmenter = NULL;
    meros_index_close(session.index);
    meros_session_close(&session);
}

static void choose_answer(meros_request *request)
{
    meros_error err;
    if (!request->wanted_file) {
        const meros_asked asked = {request->offer->name, request->settings.database, request->name};
        if (meros_answer_write(&request->answer, &request->guest, &asked, &err)) note_failure(request, &err);
    } else if (!(request->answer = meros_answer_find(&request->guest, request->wanted_file))) {
        meros_refuse(&request->problem, MEROS_BAD_REQUEST, "bad_option", "%s has written no file '%.200s'",
                     request->offer->name, request->wanted_file);
    }
}

/* False if the queue is full. */
static bool take_place(meros_service *service)
{
    for (int held = service->held; held < service->session->settings->max_queue;)
        if (atomic_compare_exchange_weak(&service->held, &held, held + 1)) return true;
    return false;
}

void meros_request_run(meros_request *request, const atomic_bool *is_cancelled)
{
    if (request->problem.status) return;
    meros_service *service = request->service;
    const bool has_place = take_place(service);
    check_queue(request, has_place);
    if (!request->problem.status) compute(request, is_cancelled);
    if (!request->problem.status) choose_answer(request);
    service->answered += !request->problem.status;
    service->held -= has_place;
    if (request->problem.status) meros_request_free(request);
}

void meros_request_free(meros_request *request)
{
    drop_upload(request);
    meros_guest_clear(&request->guest);
}
