/* io/tables/shapes.c - in a shape, 9 stands for a run of digits, * for a month, and ~ for a blank. */
#include "io/tables/shapes.h"

#include <ctype.h>

static const char CONVERTED_NAMES[] = "9-* 9.~* 9E+9 9.9E+9 9,9E+9";
static const char CONVERTED_VALUES[] = "*-9 *~9 9-*-9 9/9/9 9-9-9 9:9 9:9:9 9-9-9~9:9:9 9/9/9~9:9";

bool meros_holds_any(meros_span text, const char *characters)
{
    for (; *characters; characters++)
        if (memchr(text.at, *characters, text.length)) return true;
    return false;
}

static bool take_digits(meros_span *text)
{
    const size_t before = text->length;
    while (text->length && isdigit((unsigned char)*text->at)) *text = meros_span_after(*text, 1);
    return text->length < before;
}

static bool take(meros_span *text, bool is_there, size_t length)
{
    if (is_there) *text = meros_span_after(*text, length);
    return is_there;
}

static bool take_mark(meros_span *text, char mark)
{
    return take(text, text->length && *text->at == mark, 1);
}

static bool take_letter(meros_span *text)
{
    return take(text, text->length && isalpha((unsigned char)*text->at), 1);
}

static bool take_month(meros_span *text)
{
    static const char months[] = "Jan Feb Mar Mrz Apr May Mai Jun Jul Aug Sep Oct Okt Nov Dec Dez";
    return take(text,
                text->length >= 3 && isupper((unsigned char)*text->at) &&
                    meros_span_among((meros_span){text->at, 3}, months),
                3);
}

bool meros_is_whole_number(meros_span text)
{
    return take_digits(&text) && !text.length;
}

int meros_code_levels(meros_span text)
{
    int levels = take_digits(&text) || take_letter(&text);
    while (levels && take_mark(&text, '.')) levels = take_digits(&text) ? levels + 1 : 0;
    return text.length ? 0 : levels;
}

bool meros_starts_with_range(meros_span text)
{
    take_mark(&text, '-');
    if (!take_digits(&text)) return false;
    take_letter(&text);
    return take_mark(&text, '-') || take_mark(&text, '_');
}

bool meros_is_formula_error(meros_span text)
{
    return meros_span_starts(text, "#") && meros_span_among(text, "#NAME? #VALUE! #REF! #NUM! #DIV/0! #N/A");
}

static bool has_shape(meros_span text, const char *shapes)
{
    char shape[16];
    size_t length = 0;
    while (text.length && length < sizeof shape) {
        if (take_digits(&text))
            shape[length++] = '9';
        else if (take_month(&text))
            shape[length++] = '*';
        else if (take_mark(&text, ' '))
            shape[length++] = '~';
        else
            take_mark(&text, shape[length++] = *text.at);
    }
    return meros_span_among((meros_span){shape, length}, shapes);
}

bool meros_is_converted_name(meros_span text)
{
    return text.length && isdigit((unsigned char)*text.at) && has_shape(text, CONVERTED_NAMES);
}

bool meros_is_converted_value(meros_span text)
{
    const int levels = meros_code_levels(text);
    if (levels) return levels == 3 && *text.at == '0'; /* 01.10.2008, from 1.10.8 */
    return meros_is_converted_name(text) || has_shape(text, CONVERTED_VALUES);
}
