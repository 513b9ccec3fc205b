/* host/session.c - opens each thing when a command first asks for it, and says what was opened. */
#include "host/session.h"

#include <stdarg.h>
#include <stdlib.h>

#include "host/device.h"
#include "io/safetensors.h"

enum { LONG_CHAIN = 512 }; /* Merizo-search's, for --length_conditional_iterate */

void meros_say(meros_session *session, const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    session->say(line);
}

void meros_session_note(meros_session *session, const meros_entry *entry)
{
    if (entry->outcome == MEROS_ENTRY_READ) {
        session->chains_read += entry->chains->count;
    } else if (entry->outcome == MEROS_ENTRY_COPY) {
        session->copies++;
    } else {
        const bool is_refused = entry->outcome == MEROS_ENTRY_REFUSED;
        session->refused += is_refused;
        meros_say(session, "%s %.3000s%s%.3000s: %s", is_refused ? "refused" : "passed over", entry->file,
                  entry->member ? ": " : "", entry->member ? entry->member : "", entry->cause);
    }
}

static void split_chain_ids(meros_session *session)
{
    meros_buffer_print(&session->chain_text, "%s", session->settings->chain_ids);
    for (char *rest = session->chain_text.failed ? NULL : session->chain_text.data; rest;) {
        const char *id = strsep(&rest, ",");
        id += strspn(id, " ");
        meros_buffer_append(&session->chain_ids, &id, sizeof id);
    }
}

meros_status meros_session_inputs(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    meros_buffer_append(&session->paths, settings->inputs, settings->input_count * sizeof(char *));
    if (settings->list && meros_table_read(&session->list, settings->list, MEROS_PATHS, err)) return err->status;
    for (int64_t i = 0; i < session->list.count; i++)
        meros_buffer_append(&session->paths, &session->list.rows[i].key, sizeof(char *));
    if (settings->chain_ids) split_chain_ids(session);
    if (session->paths.failed || session->chain_text.failed || session->chain_ids.failed)
        return meros_out_of_memory(err);

    meros_inputs *inputs = &session->inputs;
    *inputs = (meros_inputs){.count = session->paths.size / sizeof(char *),
                             .paths = session->paths.data,
                             .chain_count = session->chain_ids.size / sizeof(char *),
                             .chains = session->chain_ids.data};
    if (inputs->chain_count <= 1 || inputs->chain_count == inputs->count) return MEROS_OK;
    return meros_fail(err, MEROS_E_USAGE, "--pdb_chain has %lld ids for %lld inputs; give one id, or one per input",
                      (long long)inputs->chain_count, (long long)inputs->count);
}

meros_status meros_session_device(meros_session *session, meros_error *err)
{
    if (session->device) return MEROS_OK;
    if (meros_device_open(&session->device, session->settings->device, session->settings->threads, err))
        return err->status;
    if (err->message[0]) meros_say(session, "not using the GPU: %s", err->message);
    const int threads = session->device->threads;
    meros_say(session, "device: %s, %d thread%s", session->device->name, threads, threads == 1 ? "" : "s");
    return MEROS_OK;
}

static meros_status open_network(meros_session *session, meros_network network, meros_span bytes, const char *source,
                                 meros_error *err)
{
    meros_checkpoint *checkpoint = NULL;
    meros_status status = meros_safetensors_parse(&checkpoint, bytes.at, bytes.length, source, err);
    if (!status) status = meros_session_device(session, err);
    if (!status)
        status = network == MEROS_EMBEDDER
                     ? meros_embedder_open(&session->embedder, session->device, checkpoint, err)
                     : meros_segmenter_open(&session->segmenter, session->device, checkpoint, err);
    if (!status) meros_say(session, "%s weights: %s", network == MEROS_EMBEDDER ? "embedder" : "segmenter", source);
    free(checkpoint);
    return status;
}

static meros_status open_chosen(meros_session *session, meros_network network, meros_weights *weights, meros_error *err)
{
    if (meros_weights_find(weights, network, session->settings->weights, err)) return err->status;
    return open_network(session, network, weights->bytes, meros_weights_source(weights), err);
}

meros_status meros_session_segmenter(meros_session *session, meros_error *err)
{
    return open_chosen(session, MEROS_SEGMENTER, &session->segmenter_weights, err);
}

meros_status meros_session_embedder(meros_session *session, meros_error *err)
{
    return open_chosen(session, MEROS_EMBEDDER, &session->embedder_weights, err);
}

meros_status meros_session_embedder_from(meros_session *session, meros_span bytes, const char *source, meros_error *err)
{
    return open_network(session, MEROS_EMBEDDER, bytes, source, err);
}

meros_segment_options meros_segment_options_from(const meros_settings *settings)
{
    const bool iterates = settings->iterate || settings->iterate_long_chains;
    return (meros_segment_options){.max_iterations = iterates ? settings->max_iterations : 0,
                                   .iterate_above = settings->iterate ? 0 : LONG_CHAIN,
                                   .domain_ave_size = settings->domain_ave_size,
                                   .min_domain_size = settings->min_domain_size,
                                   .min_fragment_size = settings->min_fragment_size};
}

void meros_session_close(meros_session *session)
{
    meros_embedder_close(session->embedder);
    meros_segmenter_close(session->segmenter);
    meros_device_close(session->device);
    meros_weights_free(&session->embedder_weights);
    meros_weights_free(&session->segmenter_weights);
    meros_table_free(&session->list);
    free(session->paths.data);
    free(session->chain_text.data);
    free(session->chain_ids.data);
}
