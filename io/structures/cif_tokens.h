/* io/structures/cif_tokens.h - the tokens of CIF 1.1, as spans of the text. Inline, since the parser's pace is theirs.
 */
#ifndef MEROS_CIF_TOKENS_H
#define MEROS_CIF_TOKENS_H
#include "io/text.h"

typedef enum { END, VALUE, TAG, LOOP, BLOCK, OTHER_KEYWORD, UNCLOSED_TEXT } token_kind;

typedef struct {
    const char *start, *at, *end;
    const char *unquoted_until; /* the end of the last line that has an unclosed quote */
    token_kind kind;
    meros_span token; /* without quotes; empty for the null values . and ? */
} scanner;

static inline scanner scanner_of(meros_span text)
{
    return (scanner){.start = text.at, .at = text.at, .end = text.at + text.length, .unquoted_until = text.at};
}

static inline bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

/* Eight bytes at a time: a word is rarely longer, so finding its end takes no unpredictable branch. */
static inline const char *word_end(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101U;
    for (uint64_t bytes; end - at >= 8; at += 8) {
        memcpy(&bytes, at, 8);
        const uint64_t blanks = (bytes - ones * (' ' + 1)) & ~bytes & ones * 0x80;
        if (blanks) return at + __builtin_ctzll(blanks) / 8;
    }
    while (at < end && !is_blank(*at)) at++;
    return at;
}

static inline token_kind take_delimited(scanner *in, const char *open, const char *close, const char *after)
{
    in->token = meros_span_trim((meros_span){open + 1, (size_t)(close - open - 1)});
    in->at = after;
    return in->kind = VALUE;
}

/* It runs to the next line that starts with a semicolon. */
static inline token_kind scan_text_field(scanner *in, const char *open)
{
    const char *close = memmem(open, (size_t)(in->end - open), "\n;", 2);
    if (close) return take_delimited(in, open, close, close + 2);
    in->token = (meros_span){open, 0};
    in->at = in->end;
    return in->kind = UNCLOSED_TEXT;
}

/* A quote closes a string only before a blank. After one that nothing closes, the line's quotes are letters, so that
 * the line is not searched again for each. */
static inline bool scan_quoted(scanner *in, const char *open)
{
    if (open < in->unquoted_until) return false;
    const char *close = open + 1;
    while (close < in->end && *close != '\n' && !(*close == *open && (close + 1 == in->end || is_blank(close[1]))))
        close++;
    const bool is_closed = close < in->end && *close != '\n';
    if (is_closed)
        take_delimited(in, open, close, close + 1);
    else
        in->unquoted_until = close;
    return is_closed;
}

static inline token_kind keyword_kind(meros_span word)
{
    if (meros_span_is(word, "loop_")) return LOOP;
    if (meros_span_starts(word, "data_")) return BLOCK;
    return meros_span_starts(word, "save_") || meros_span_is(word, "stop_") ? OTHER_KEYWORD : VALUE;
}

static inline __attribute__((always_inline)) token_kind next_token(scanner *in)
{
    const char *at = in->at;
    for (;;) {
        while (at < in->end && is_blank(*at)) at++;
        if (at == in->end) return in->kind = END;
        if (*at != '#') break;
        while (at < in->end && *at != '\n') at++;
    }
    if (*at == ';' && (at == in->start || at[-1] == '\n')) return scan_text_field(in, at);
    if ((*at == '\'' || *at == '"') && scan_quoted(in, at)) return VALUE;
    in->at = word_end(at, in->end);
    const size_t length = (size_t)(in->at - at);
    in->token = (meros_span){at, length == 1 && (*at == '.' || *at == '?') ? 0 : length};
    if (*at == '_') return in->kind = TAG;
    return in->kind = length >= 5 && at[4] == '_' ? keyword_kind(in->token) : VALUE;
}

/* Whether the token at hand is its line's last. */
static inline bool ends_line(const scanner *in)
{
    const char *at = in->at;
    while (at < in->end && *at != '\n' && is_blank(*at)) at++;
    return at == in->end || *at == '\n' || *at == '#';
}

#endif
