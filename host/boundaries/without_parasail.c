/* host/boundaries/without_parasail.c - takes the place of search.c where the build finds no parasail. */
#include "host/boundaries/search.h"

meros_status meros_find_templates(meros_buffer *matches, const meros_template_search *search,
                                  const meros_window *window, meros_error *err)
{
    (void)matches, (void)search, (void)window;
    return meros_fail(err, MEROS_E_USAGE,
                      "--templates needs the parasail library, and this meros was built without it");
}
