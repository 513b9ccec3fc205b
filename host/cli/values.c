/* host/cli/values.c - an option's value, from its text and as JSON. */
#include <ctype.h>
#include <stdlib.h>

#include "host/cli/cli.h"
#include "io/json.h"

enum { MOST_SHARDS = 1000000 };

static meros_status set_number(void *field, const option *given, const char *text, meros_error *err)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= given->least && value <= given->most) ||
        (given->type == INTEGER && value != floor(value)))
        return meros_fail(err, MEROS_E_USAGE, "--%s takes %s from %.0f to %.0f, not '%s'", given->name,
                          given->type == INTEGER ? "a whole number" : "a number", given->least, given->most, text);
    if (given->type == INTEGER)
        *(int32_t *)field = (int32_t)value;
    else
        *(double *)field = value;
    return MEROS_OK;
}

/* The unit is required, since Slurm reads a bare number as megabytes and most programs as bytes. */
static meros_status set_bytes(int64_t *field, const option *given, const char *text, meros_error *err)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    const double count = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    const double bytes = unit ? ldexp(count, 10 * (int)(unit - units + 1)) : 0;
    if (!(bytes >= 1 && bytes < 0x1p60) || (end[1] && !meros_span_among(meros_span_of(end + 1), "b ib")))
        return meros_fail(err, MEROS_E_USAGE, "--%s takes a size with its unit, such as 800M or 16G, not '%s'",
                          given->name, text);
    *field = (int64_t)bytes;
    return MEROS_OK;
}

static meros_status set_shard(meros_shard *field, const char *text, meros_error *err)
{
    char *end = NULL;
    const long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > MOST_SHARDS)
        return meros_fail(err, MEROS_E_USAGE, "--shard takes I/N, with I from 1 to N and N up to %d, not '%s'",
                          MOST_SHARDS, text);
    *field = (meros_shard){(int32_t)number, (int32_t)count};
    return MEROS_OK;
}

static bool is_a_choice(const char *choices, const char *text)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (meros_spans_equal((meros_span){choices, length}, meros_span_of(text))) return true;
    }
    return false;
}

static meros_status add_text(meros_texts *field, const option *given, const char *text, meros_error *err)
{
    if (field->count == MEROS_MOST_REPEATS)
        return meros_fail(err, MEROS_E_USAGE, "--%s may be given %d times at most", given->name, MEROS_MOST_REPEATS);
    field->text[field->count++] = text;
    return MEROS_OK;
}

static meros_status set_field(meros_settings *settings, const option *given, const char *text, meros_error *err)
{
    void *field = (char *)settings + given->field;
    if (given->type == INTEGER || given->type == NUMBER) return set_number(field, given, text, err);
    if (given->type == BYTES) return set_bytes(field, given, text, err);
    if (given->type == SHARD) return set_shard(field, text, err);
    if (given->type == TEXTS) return add_text(field, given, text, err);
    if (given->type == CHOICE && !is_a_choice(given->value_name, text))
        return meros_fail(err, MEROS_E_USAGE, "--%s takes %s, not '%s'", given->name, given->value_name, text);
    if (given->type == FLAG)
        *(bool *)field = true;
    else
        *(const char **)field = text;
    return MEROS_OK;
}

/* An E-value takes the place of Merizo-search's cruder limits, which multi-domain search still needs. */
static void settle_limits(meros_settings *settings, const option *given)
{
    settings->gave_min_tm |= given->field == offsetof(meros_settings, min_tm);
    settings->gave_min_coverage |= given->field == offsetof(meros_settings, min_coverage);
    if (isnan(settings->max_evalue)) return;
    const meros_settings usual = meros_default_settings();
    if (!settings->gave_min_tm) settings->min_tm = settings->multi_domain ? usual.min_tm : 0;
    if (!settings->gave_min_coverage) settings->min_coverage = settings->multi_domain ? usual.min_coverage : 0;
}

static void settle_candidates(meros_settings *settings, const option *given)
{
    settings->gave_candidates |= given->field == offsetof(meros_settings, candidates);
    if (settings->gave_candidates || given->field != offsetof(meros_settings, top_k)) return;
    settings->candidates = meros_usual_candidates(settings->top_k);
}

meros_status set_option(meros_settings *settings, const option *given, const char *text, meros_error *err)
{
    if (set_field(settings, given, text, err)) return err->status;
    settle_limits(settings, given);
    settle_candidates(settings, given);
    return MEROS_OK;
}

json_t *option_value(const meros_settings *settings, const option *wanted)
{
    const void *field = (const char *)settings + wanted->field;
    const meros_shard *shard = field;
    const meros_texts *texts = field;
    switch (wanted->type) {
    case FLAG:
        return json_boolean(*(const bool *)field);
    case INTEGER:
        return json_integer(*(const int32_t *)field);
    case NUMBER:
        return isnan(*(const double *)field) ? json_null() : json_real(*(const double *)field);
    case BYTES:
        return *(const int64_t *)field ? json_integer(*(const int64_t *)field) : json_null();
    case SHARD:
        return shard->count ? json_sprintf("%d/%d", shard->number, shard->count) : json_null();
    case TEXTS:
        return texts->count ? meros_json_texts(texts->text, texts->count) : json_null();
    default:
        return meros_json_text(*(const char *const *)field);
    }
}

json_t *options_in_force(const meros_settings *settings, command_id id, unsigned without_traits)
{
    json_t *object = json_object();
    for (const option *known = options; known->name; known++) {
        if (!takes_option(id, known) || known->traits & without_traits) continue;
        if (json_object_set_new(object, known->name, option_value(settings, known)) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}
