/* io/database/rows.c - single rows. Opening has checked only sizes, so a record is checked when it is read. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "io/chains.h"
#include "io/database/metadata.h"
#include "io/database/parts.h"
#include "io/mapped.h"

/* In the square of a row's norm: far more than rounding gives, and far less than the wrong file does. */
static const double NORM_TOLERANCE = 1e-2;

const meros_part *meros_find_part(const meros_database *database, int64_t *row)
{
    const meros_part *part = database->parts;
    for (int32_t left = database->part_count; left > 1; left -= left / 2)
        if (part[left / 2].first <= *row) part += left / 2;
    *row -= part->first;
    return part;
}

static const void *content(const meros_part *part, meros_database_file f)
{
    return part->file[f].bytes.at;
}

meros_database_rows meros_part_rows(const meros_part *part)
{
    return (meros_database_rows){part->count,
                                 content(part, DB_UNIT_ROWS),
                                 content(part, DB_COARSE_ROWS),
                                 content(part, DB_ROUNDINGS),
                                 content(part, DB_LENGTHS),
                                 content(part, DB_SEQUENCE_INDEX)};
}

meros_database_rows meros_database_get_row(const meros_database *database, int64_t row)
{
    meros_database_rows rows = meros_part_rows(meros_find_part(database, &row));
    meros_note_read(sizeof(float[MEROS_DIM]));
    rows.count = 1;
    rows.unit += row * MEROS_DIM;
    if (rows.coarse) rows.coarse += row * MEROS_DIM, rows.rounding += 2 * row;
    if (rows.length) rows.length += row;
    if (rows.extent) rows.extent += 2 * row;
    return rows;
}

bool meros_is_unit_or_zero(const float *row)
{
    float square = 0;
#pragma omp simd reduction(+ : square)
    for (int i = 0; i < MEROS_DIM; i++) square += row[i] * row[i];
    return square == 0 || fabs(square - 1.0) < NORM_TOLERANCE;
}

int32_t meros_database_length(const meros_database *database, int64_t row)
{
    const meros_database_rows rows = meros_part_rows(meros_find_part(database, &row));
    meros_note_read(sizeof(meros_index_entry));
    return meros_rows_length(&rows, row);
}

static bool is_within(meros_span text, unsigned char lowest, unsigned char highest)
{
    bool within = true;
    for (size_t i = 0; i < text.length; i++)
        within &= (unsigned char)text.at[i] >= lowest && (unsigned char)text.at[i] <= highest;
    return within;
}

meros_status meros_database_get_trace(const meros_database *database, int64_t row, meros_database_trace *trace,
                                      meros_error *err)
{
    const int32_t length = meros_database_length(database, row);
    const meros_part *part = meros_find_part(database, &row);
    if (length < MEROS_MIN_DOMAIN || length > MEROS_MAX_LENGTH)
        return meros_damaged_row(part, content(part, DB_LENGTHS) ? DB_LENGTHS : DB_SEQUENCES, row, err);
    meros_span sequence, ca;
    if (meros_part_trace(part, row, &sequence, &ca, err)) return err->status;
    if (sequence.length != (size_t)length || !is_within(sequence, 'A', 'Z'))
        return meros_damaged_row(part, DB_SEQUENCES, row, err);
    if ((uintptr_t)ca.at % sizeof(float) || !meros_trace_is_sane((const float *)ca.at, length))
        return meros_damaged_row(part, DB_COORDINATES, row, err);
    *trace = (meros_database_trace){length, (const float *)ca.at, sequence.at};
    return MEROS_OK;
}

static bool ends_with(meros_span text, const char *tail)
{
    const size_t length = strlen(tail);
    return text.length > length && memcmp(text.at + text.length - length, tail, length) == 0;
}

size_t meros_chain_name_length(meros_span name)
{
    const char *end = name.at + name.length;
    if (name.length <= 2 || !isdigit((unsigned char)end[-1]) || !isdigit((unsigned char)end[-2])) return name.length;
    name.length -= 2;
    return name.length - (ends_with(name, "_TED") ? 4 : ends_with(name, "_"));
}

meros_span meros_foreign_name(meros_span stored)
{
    meros_span name = meros_span_trim(stored);
    const char *slash = memrchr(name.at, '/', name.length);
    if (slash) name = (meros_span){slash + 1, (size_t)(name.at + name.length - slash - 1)};
    if (ends_with(name, ".pdb")) name.length -= 4;
    return name;
}

static meros_status get_foreign_name(const meros_part *part, int64_t row, meros_span *name, meros_error *err)
{
    const meros_span stored =
        part->small
            ? meros_small_record(part->small, DB_SHORT_NAMES, row)
            : (meros_span){part->file[DB_SHORT_NAMES].bytes.at + row * MEROS_SHORT_NAME_BYTES, MEROS_SHORT_NAME_BYTES};
    meros_note_read(stored.length);
    *name = meros_foreign_name(stored);
    if (name->length && name->length <= NAME_MAX && is_within(*name, ' ', UCHAR_MAX) &&
        (part->small || stored.at[stored.length - 1] == '\n'))
        return MEROS_OK;
    return meros_damaged_row(part, DB_SHORT_NAMES, row, err);
}

/* Moves *room past the copy. */
static const char *keep(char **room, const char *text, size_t length)
{
    char *kept = memcpy(*room, text, length);
    kept[length] = '\0';
    *room += length + 1;
    return kept;
}

static meros_status describe_foreign(const meros_part *part, int64_t row, meros_database_about *about, meros_error *err)
{
    meros_span name;
    if (get_foreign_name(part, row, &name, err)) return err->status;
    char *room = about->storage;
    about->name = keep(&room, name.at, name.length);
    about->chain = keep(&room, name.at, meros_chain_name_length(name));
    about->chopping = about->positions = "";
    about->chain_length = 0;
    about->metadata =
        meros_metadata_mended(about->metadata, room, (size_t)(about->storage + sizeof about->storage - room));
    return MEROS_OK;
}

/* Takes the next field of a description; NULL if it has no end, or holds a control character. */
static const char *take_field(meros_span *record)
{
    const char *field = record->at;
    const size_t length = strnlen(field, record->length);
    if (length == record->length || !is_within((meros_span){field, length}, ' ', UCHAR_MAX)) return NULL;
    *record = (meros_span){field + length + 1, record->length - length - 1};
    return field;
}

static meros_status describe_own(const meros_part *part, int64_t row, meros_database_about *about, meros_error *err)
{
    meros_span description;
    const char *field[DB_DESCRIPTION_FIELDS];
    if (!meros_part_record(part, DB_DESCRIPTIONS, row, &description))
        return meros_damaged_row(part, DB_DESCRIPTIONS, row, err);
    for (int i = 0; i < DB_DESCRIPTION_FIELDS; i++)
        if (!(field[i] = take_field(&description))) return meros_damaged_row(part, DB_DESCRIPTIONS, row, err);
    const long chain_length = strtol(field[DB_CHAIN_LENGTH], NULL, 10);
    if (!*field[DB_NAME] || chain_length < 0 || chain_length > MEROS_MAX_LENGTH)
        return meros_damaged_row(part, DB_DESCRIPTIONS, row, err);
    about->name = field[DB_NAME];
    about->chain = field[DB_CHAIN_NAME];
    about->chopping = field[DB_CHOPPING];
    about->positions = field[DB_POSITIONS];
    about->chain_length = (int32_t)chain_length;
    return MEROS_OK;
}

static meros_status get_metadata(const meros_part *part, int64_t row, meros_span *metadata, meros_error *err)
{
    *metadata = meros_span_of("");
    const bool is_found = !content(part, DB_METADATA) || meros_part_record(part, DB_METADATA, row, metadata);
    *metadata = meros_span_trim(*metadata);
    if (is_found && (!metadata->length || (metadata->at[0] == '{' && metadata->at[metadata->length - 1] == '}')))
        return MEROS_OK;
    return meros_damaged_row(part, DB_METADATA, row, err);
}

meros_status meros_database_get_about(const meros_database *database, int64_t row, meros_database_about *about,
                                      meros_error *err)
{
    const meros_part *part = meros_find_part(database, &row);
    if (get_metadata(part, row, &about->metadata, err) ||
        (content(part, DB_DESCRIPTIONS) ? describe_own : describe_foreign)(part, row, about, err))
        return err->status;
    return is_within(about->metadata, ' ', UCHAR_MAX) ? MEROS_OK : meros_damaged_row(part, DB_METADATA, row, err);
}

/* Moves *edge from a row of the chain to the first one beyond it, in the direction of `step`. */
static meros_status leave_foreign_chain(const meros_part *part, int64_t *edge, int step, meros_error *err)
{
    meros_span chain, other;
    if (get_foreign_name(part, *edge, &chain, err)) return err->status;
    chain.length = meros_chain_name_length(chain);
    for (*edge += step; *edge >= 0 && *edge < part->count; *edge += step) {
        if (get_foreign_name(part, *edge, &other, err)) return err->status;
        other.length = meros_chain_name_length(other);
        if (!meros_spans_equal(chain, other)) break;
    }
    return MEROS_OK;
}

meros_status meros_database_get_chain(const meros_database *database, int64_t row, int64_t *first, int64_t *end,
                                      meros_error *err)
{
    const meros_part *part = meros_find_part(database, &row);
    const int64_t *start = content(part, DB_CHAINS);
    int64_t before = row, after = row;
    if (start) {
        meros_note_read(sizeof *start);
        if (start[row] < 0 || start[row] > row) return meros_damaged_row(part, DB_CHAINS, row, err);
        before = start[row] - 1;
        while (after < part->count && start[after] == start[row]) after++;
    } else if (leave_foreign_chain(part, &before, -1, err) || leave_foreign_chain(part, &after, 1, err)) {
        return err->status;
    }
    *first = part->first + before + 1;
    *end = part->first + after;
    return MEROS_OK;
}

/* The length of the levels that two codes share. */
static size_t shared_levels(meros_span one, meros_span other)
{
    size_t shared = 0;
    for (size_t i = 0;; i++) {
        const bool has_ended = i == one.length || i == other.length;
        if ((i == one.length || one.at[i] == '.') && (i == other.length || other.at[i] == '.')) shared = i;
        if (has_ended || one.at[i] != other.at[i]) return shared;
    }
}

meros_status meros_database_get_label(const meros_database *database, int64_t row, char label[MEROS_LABEL_BYTES],
                                      meros_error *err)
{
    const meros_part *part = meros_find_part(database, &row);
    char storage[MEROS_FIELD_BYTES];
    meros_span metadata, codes, code = meros_span_of("");
    if (get_metadata(part, row, &metadata, err)) return err->status;
    if (meros_metadata_field(metadata, MEROS_CODE_FIELD, storage, &codes) && meros_is_label(codes)) {
        meros_next_item(&codes, &code);
        for (meros_span other; meros_next_item(&codes, &other);) code.length = shared_levels(code, other);
    }
    if (!is_within(code, ' ', UCHAR_MAX)) return meros_damaged_row(part, DB_METADATA, row, err);
    snprintf(label, MEROS_LABEL_BYTES, "%.*s", (int)code.length, code.at);
    return MEROS_OK;
}
