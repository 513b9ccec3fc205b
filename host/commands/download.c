/* host/commands/download.c - decides where an item's files go, fetches them, and builds what is built from them. */
#include <sys/stat.h>
#include <unistd.h>

#include "host/commands/commands.h"
#include "host/download/transfer.h"
#include "io/output.h"

/* As with cp, an OUT that is a folder gets the result under its usual name. Weights are a folder themselves. */
static meros_status name_result(char result[PATH_MAX], const meros_item *item, const char *out, meros_error *err)
{
    if (out && (!*out || strlen(out) > PATH_MAX - 2 * NAME_MAX))
        return meros_fail(err, MEROS_E_USAGE, "OUT is %s", *out ? "too long" : "empty");
    if (!out && item->kind == MEROS_WEIGHTS_ITEM) return meros_published_folder(result, err);
    struct stat about;
    const bool ends_in_slash = out && out[strlen(out) - 1] == '/';
    if (item->out && out && (ends_in_slash || (stat(out, &about) == 0 && S_ISDIR(about.st_mode))))
        snprintf(result, PATH_MAX, "%s%s%s", out, ends_in_slash ? "" : "/", item->out);
    else
        snprintf(result, PATH_MAX, "%s", out ? out : item->out);
    return MEROS_OK;
}

static void name_file(meros_buffer *path, meros_item_kind kind, const meros_remote_file *file, const char *result)
{
    const char *name = file->name ? file->name : strrchr(file->address, '/') + 1, *slash = strrchr(result, '/');
    if (kind == MEROS_WEIGHTS_ITEM)
        meros_buffer_print(path, "%s/%s", result, name);
    else if (kind == MEROS_CATH_ITEM)
        meros_buffer_print(path, "%s_sources/%s", result, name);
    else if (!*name || *name == '.')
        meros_buffer_print(path, "%s%s", result, name);
    else
        meros_buffer_print(path, "%.*s%s", slash ? (int)(slash + 1 - result) : 0, result, name);
}

/* createdb would replace it, with whatever its owner has added. */
static meros_status check_no_database(const char *result, meros_error *err)
{
    const char *dot = strrchr(result, '.');
    char manifest[PATH_MAX + sizeof ".json"];
    snprintf(manifest, sizeof manifest, "%s%s", result, dot && strcmp(dot, ".json") == 0 ? "" : ".json");
    if (access(manifest, F_OK) != 0) return MEROS_OK;
    return meros_fail(err, MEROS_E_IO, "%s: exists; remove it, or give another OUT", manifest);
}

static meros_status build_cath(meros_session *session, const meros_destinations *sources, const char *database,
                               meros_error *err)
{
    const meros_settings *given = session->settings;
    const char *domains = sources->paths[0].data;
    meros_settings settings = *given;
    settings.targets = settings.prefix = NULL;
    settings.input_count = 1;
    settings.inputs = &domains;
    settings.labels = sources->paths[1].data;
    settings.cath_names = sources->paths[2].data;
    settings.database = database;
    session->settings = &settings;
    const meros_status status = meros_run_createdb(session, err);
    session->settings = given;
    return status;
}

static meros_status finish(meros_session *session, const meros_item *item, const meros_destinations *to,
                           const char *result, meros_error *err)
{
    switch (item->kind) {
    case MEROS_WEIGHTS_ITEM:
        meros_say(session, "ready, as --weights %s", session->settings->prefix ? result : "published");
        break;
    case MEROS_CATH_ITEM:
        if (build_cath(session, to, result, err)) return err->status;
        meros_say(session, "ready: the database %s, which does not need the folder %s_sources", result, result);
        break;
    case MEROS_DATABASE_ITEM:
        meros_say(session, "ready: the database %s", result);
        meros_say(session, "a search of it needs 'meros download foldclass', and is faster after 'meros index %s'",
                  result);
        break;
    case MEROS_PROTEOME_ITEM:
        meros_say(session, "ready: %s, which meros reads without unpacking", result);
        break;
    }
    return MEROS_OK;
}

static meros_status download(meros_session *session, const meros_item *item, const char *result, meros_error *err)
{
    /* Only the folder of the published weights is ours alone. */
    meros_destinations to = {.may_replace = item->kind == MEROS_WEIGHTS_ITEM && !session->settings->prefix};
    meros_status status = MEROS_OK;
    for (; to.count < MEROS_MOST_REMOTE_FILES && item->files[to.count].address; to.count++) {
        name_file(&to.paths[to.count], item->kind, &item->files[to.count], result);
        if (to.paths[to.count].failed) status = meros_out_of_memory(err);
    }
    meros_say(session, "%s; licence: %s", item->what, item->licence);
    if (!status) status = meros_transfer(session, item, &to, err);
    if (!status) status = finish(session, item, &to, result, err);
    for (int i = 0; i < to.count; i++) meros_buffer_free(&to.paths[i]);
    return status;
}

meros_status meros_run_download(meros_session *session, meros_error *err)
{
    const meros_settings *settings = session->settings;
    if (!settings->targets) {
        meros_output printed = meros_standard_output();
        meros_catalogue_print(printed.file);
        return meros_outputs_check(&printed, 1, err);
    }
    meros_unlisted_item room;
    const meros_item *item = meros_catalogue_find(settings->targets, &room);
    if (!item)
        return meros_fail(err, MEROS_E_USAGE, "nothing is called '%s'; 'meros download' lists the names",
                          settings->targets);
    char result[PATH_MAX] = "";
    if (name_result(result, item, settings->prefix, err) ||
        (item->kind == MEROS_CATH_ITEM && check_no_database(result, err)))
        return err->status;
    return download(session, item, result, err);
}
