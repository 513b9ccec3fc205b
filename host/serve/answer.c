/* host/serve/answer.c - the JSON's rows are read off the tables, so that the two cannot disagree. It is written a cell
 * at a time: a tree of it would take many times its size. */
#include "host/serve/answer.h"

#include <errno.h>
#include <stdlib.h>

#include "io/json.h"
#include "io/table.h"

/* Columns that are text even where they look like a number, as the name 1e10 and the CATH code 3.40 do. */
static const char TEXT_COLUMNS[] = "filename result query target chopping t_chain t_chopping query_chain hit_chain "
                                   "match_info chain domain cath cath_name target_cath accession gene";

static const char TABLE[] = ".tsv";

enum { PIECE_BYTES = 32 << 10 };

const char *meros_answer_name(const meros_guest_file *file)
{
    if (strcmp(file->suffix, ".html") == 0) return MEROS_REPORT_FILE;
    /* A refusal is the request's own, so that table never has a row. */
    return strchr(file->suffix, '.') && strcmp(file->suffix, "_refused.tsv") != 0 ? file->suffix + 1 : NULL;
}

const meros_guest_file *meros_answer_find(const meros_guest *guest, const char *name)
{
    for (const meros_guest_file *file = guest->files; file < guest->files + guest->file_count; file++)
        if (meros_answer_name(file) && strcmp(meros_answer_name(file), name) == 0) return file;
    return NULL;
}

typedef struct {
    FILE *file;
    bool failed;
} writer;

static void put_escaped(writer *to, meros_span text)
{
    char *copy = strndup(text.at, text.length);
    json_t *value = copy ? meros_json_text(copy) : NULL;
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    to->failed |= !quoted;
    if (quoted) fwrite(quoted + 1, 1, strlen(quoted) - 2, to->file);
    free(quoted);
    json_decref(value);
    free(copy);
}

/* Some lines at a time, since copies of a whole file would not count against the request's room. */
static void put_text(writer *to, const char *before, meros_span text)
{
    fprintf(to->file, "%s\"", before);
    while (!to->failed && text.length) {
        const char *const start = text.at;
        for (meros_span line; text.at - start < PIECE_BYTES && meros_next_line(&text, &line);) continue;
        put_escaped(to, (meros_span){start, text.at - start});
    }
    fputc('"', to->file);
}

static bool is_json(writer *to, meros_span text)
{
    errno = 0;
    json_t *value = json_loadb(text.at, text.length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    to->failed |= !value && errno == ENOMEM;
    const bool is = json_is_number(value) || json_is_object(value) || json_is_array(value);
    json_decref(value);
    return is;
}

static void put_cell(writer *to, meros_span column, meros_span cell)
{
    if (!cell.length)
        fputs(":null", to->file);
    else if (!meros_span_among(column, TEXT_COLUMNS) && is_json(to, cell))
        fprintf(to->file, ":%.*s", (int)cell.length, cell.at);
    else
        put_text(to, ":", meros_cell_unguarded(cell));
}

/* The last one takes the rest of the line, since metadata may hold tabs. */
static meros_span next_cell(meros_span *line, bool is_last)
{
    const char *tab = is_last ? NULL : memchr(line->at, '\t', line->length);
    const meros_span cell = {line->at, tab ? (size_t)(tab - line->at) : line->length};
    const size_t taken = cell.length + (tab != NULL);
    *line = (meros_span){line->at + taken, line->length - taken};
    return cell;
}

static void put_rows(writer *to, meros_span table)
{
    meros_span header = {0}, line;
    meros_next_line(&table, &header);
    fputs(":[", to->file);
    for (const char *comma = ""; !to->failed && meros_next_line(&table, &line); comma = ",") {
        fputs(comma, to->file);
        for (meros_span columns = header; columns.length;) {
            const char *before = columns.at == header.at ? "\n{" : ",";
            const meros_span column = next_cell(&columns, false);
            put_text(to, before, column);
            put_cell(to, column, next_cell(&line, !columns.length));
        }
        fputc('}', to->file);
    }
    fputc(']', to->file);
}

static void put_files(writer *to, const meros_guest *guest, bool as_rows)
{
    const char *before = "\n";
    for (const meros_guest_file *file = guest->files; file < guest->files + guest->file_count; file++) {
        const char *name = meros_answer_name(file);
        if (!name || (as_rows && strcmp(strrchr(name, '.'), TABLE) != 0)) continue;
        const meros_span content = {file->content.data, file->content.size};
        put_text(to, before, (meros_span){name, strlen(name) - (as_rows ? strlen(TABLE) : 0)});
        if (as_rows)
            put_rows(to, content);
        else
            put_text(to, ":", content);
        before = ",\n";
    }
}

meros_status meros_answer_write(const meros_guest_file **out, meros_guest *guest, const meros_asked *asked,
                                meros_error *err)
{
    meros_output output = {0};
    *out = &guest->files[guest->file_count];
    meros_status status = meros_guest_open(guest, &output, "_answer", err);
    if (!status) {
        writer to = {.file = output.file};
        put_text(&to, "{\"command\":", meros_span_of(asked->command));
        if (asked->database) put_text(&to, ",\"database\":", meros_span_of(asked->database));
        put_text(&to, ",\"name\":", meros_span_of(asked->name));
        fputs(",\n\"tables\":{", to.file);
        put_files(&to, guest, true);
        fputs("},\n\"files\":{", to.file);
        put_files(&to, guest, false);
        fputs("}}\n", to.file);
        status = to.failed ? meros_out_of_memory(err) : meros_outputs_check(&output, 1, err);
    }
    meros_outputs_close(&output, 1);
    return status;
}
