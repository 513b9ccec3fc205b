/* io/cath_names.c - CATH writes "1.10.8.10   1oaiA00   :Name". A line that does not start with a code is a comment,
 * a title or a header. */
#include "io/cath_names.h"

#include <ctype.h>
#include <stdlib.h>

#include "io/file.h"

static const char SEPARATORS[] = " \t,;|";

static meros_span after(meros_span text, size_t length)
{
    return (meros_span){text.at + length, text.length - length};
}

static size_t run_of(meros_span text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && strchr(characters, text.at[length])) length++;
    return length;
}

/* Appends the name that starts `rest`: less a spreadsheet's quotes, further cells, and CATH's representative domain. */
static void append_name(meros_buffer *text, meros_span rest)
{
    rest = after(rest, run_of(rest, SEPARATORS));
    const bool is_quoted = rest.length && *rest.at == '"';
    rest = after(rest, is_quoted);
    size_t word = 0;
    while (word < rest.length && isalnum((unsigned char)rest.at[word])) word++;
    const size_t gap = run_of(after(rest, word), SEPARATORS);
    if ((gap || !word) && word + gap < rest.length && rest.at[word + gap] == ':') rest = after(rest, word + gap + 1);
    for (size_t i = run_of(rest, " "); i < rest.length && rest.at[i] != '\t'; i++) {
        if (is_quoted && rest.at[i] == '"' && (++i == rest.length || rest.at[i] != '"')) break;
        meros_buffer_append(text, &rest.at[i], 1);
    }
    while (!text->failed && ((const char *)text->data)[text->size - 1] == ' ') text->size--;
}

meros_status meros_cath_names_parse(meros_cath_names *names, meros_span text, const char *source, meros_error *err)
{
    for (meros_span line; meros_next_line(&text, &line);) {
        line = meros_span_trim(line);
        line = after(line, run_of(line, "\""));
        const meros_span code = {line.at, run_of(line, "0123456789.")};
        meros_span rest = after(line, code.length);
        rest = after(rest, run_of(rest, "\""));
        if (!code.length || !run_of(rest, SEPARATORS) || run_of(rest, " \t,;|\"") == rest.length) continue;
        int64_t *start = meros_map_slot(&names->start_of, code.at, code.length);
        if (!start) return meros_out_of_memory(err);
        meros_buffer_print(&names->text, "%.*s\t", (int)code.length, code.at);
        *start = (int64_t)names->text.size;
        append_name(&names->text, rest);
        meros_buffer_print(&names->text, "\n");
    }
    if (names->text.failed) return meros_out_of_memory(err);
    return names->text.size ? MEROS_OK : meros_fail(err, MEROS_E_FORMAT, "%s: no line holds a code and a name", source);
}

meros_status meros_cath_names_read(meros_cath_names *names, const char *path, meros_error *err)
{
    meros_buffer bytes = {0};
    meros_span text;
    const bool failed = meros_load_text(&text, &bytes, path, err) || meros_cath_names_parse(names, text, path, err);
    meros_buffer_free(&bytes);
    return failed ? err->status : MEROS_OK;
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
