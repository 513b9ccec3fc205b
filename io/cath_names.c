/* io/cath_names.c - any table of names is first put in the form that a database keeps. */
#include "io/cath_names.h"

#include <stdlib.h>

#include "io/table.h"

static bool add(meros_cath_names *names, meros_span code, meros_span name)
{
    int64_t *start = meros_map_slot(&names->start_of, code.at, code.length);
    if (!start) return false;
    *start = (int64_t)(names->text.size + code.length + 1);
    meros_buffer_append(&names->text, code.at, code.length);
    meros_buffer_print(&names->text, "\t%.*s\n", (int)name.length, name.at);
    return !names->text.failed;
}

meros_status meros_cath_names_parse(meros_cath_names *names, meros_span text, const char *source, meros_error *err)
{
    meros_span line;
    for (long number = 1; meros_next_line(&text, &line); number++) {
        const char *tab = memchr(line.at, '\t', line.length);
        if (!tab) return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld of its CATH names is damaged", source, number);
        const meros_span code = {line.at, (size_t)(tab - line.at)};
        if (!add(names, code, meros_span_after(line, code.length + 1))) return meros_out_of_memory(err);
    }
    return MEROS_OK;
}

meros_status meros_cath_names_read(meros_cath_names *names, const char *path, meros_error *err)
{
    meros_table table;
    meros_status status = meros_table_read(&table, path, MEROS_CATH_NAMES, err);
    for (int64_t r = 0; !status && r < table.count; r++)
        if (*table.rows[r].value && !add(names, meros_span_of(table.rows[r].key), meros_span_of(table.rows[r].value)))
            status = meros_out_of_memory(err);
    meros_table_free(&table);
    return status;
}

meros_span meros_cath_name(const meros_cath_names *names, const char *code)
{
    const int64_t start = meros_map_get(&names->start_of, code, strlen(code));
    const char *name = start ? (const char *)names->text.data + start : "";
    return (meros_span){name, strcspn(name, "\n")};
}

void meros_cath_names_free(meros_cath_names *names)
{
    free(names->text.data);
    free(names->start_of.entries);
}
