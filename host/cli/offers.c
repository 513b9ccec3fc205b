/* host/cli/offers.c - both come from the command line's own tables. */
#include "host/cli/offers.h"

#include "host/cli/cli.h"

static const command_id offered_commands[MEROS_OFFERS] = {EASY_SEARCH, SEARCH, ANNOTATE, SEGMENT};

/* None may name a path. Some get a lower ceiling than on the command line, which bounds a request's time and memory. */
static const struct {
    const char *name;
    double most;
} offered_options[] = {
    {"topk", 1000},         {"candidates", 1000},
    {"mincos", 0},          {"mintm", 0},
    {"mincov", 0},          {"evalue", 0},
    {"fastmode", 0},        {"multi_domain_search", 0},
    {"format", 0},          {"report_insignificant_hits", 0},
    {"report", 0},          {"no-segment", 0},
    {"iterate", 0},         {"length_conditional_iterate", 0},
    {"max_iterations", 5},  {"domain_ave_size", 0},
    {"min_domain_size", 0}, {"min_fragment_size", 0},
    {"pdb_chain", 0},       {"plddt", 0},
};

/* False if it is not offered. */
static bool as_offered(option *row)
{
    for (size_t o = 0; o < sizeof offered_options / sizeof *offered_options; o++) {
        if (strcmp(offered_options[o].name, row->name) != 0) continue;
        if (offered_options[o].most) row->most = offered_options[o].most;
        return true;
    }
    return false;
}

static meros_status set_offered_option(meros_settings *settings, const char *name, const char *value, meros_error *err)
{
    const option *known = options;
    while (strcmp(known->name, name) != 0) known++;
    option row = *known;
    as_offered(&row);
    if (row.type != FLAG || !*value || meros_span_among(meros_span_of(value), "true 1"))
        return set_option(settings, &row, value, err);
    if (!meros_span_among(meros_span_of(value), "false 0"))
        return meros_fail(err, MEROS_E_USAGE, "--%s takes true or false, not '%s'", name, value);
    *(bool *)((char *)settings + row.field) = false;
    return MEROS_OK;
}

/* False if memory ran out. */
static bool make_offer(meros_offer *offer, command_id id)
{
    *offer = (meros_offer){.name = commands[id].name,
                           .run = commands[id].run,
                           .needs_database = id != SEGMENT,
                           .cuts_chains = id != SEARCH,
                           .defaults = default_settings(id),
                           .options = json_object()};
    bool ok = true;
    for (const option *known = options; known->name; known++) {
        option row = *known;
        if (takes_option(id, known) && as_offered(&row))
            ok &= json_object_set_new(offer->options, known->name, option_value(&offer->defaults, known)) == 0;
    }
    return ok;
}

meros_status meros_offers_make(meros_offers *offers, meros_error *err)
{
    offers->set_option = set_offered_option;
    bool ok = true;
    for (int o = 0; o < MEROS_OFFERS; o++) ok &= make_offer(&offers->offer[o], offered_commands[o]);
    return ok ? MEROS_OK : meros_out_of_memory(err);
}

void meros_offers_free(meros_offers *offers)
{
    for (int o = 0; o < MEROS_OFFERS; o++) json_decref(offers->offer[o].options);
}
