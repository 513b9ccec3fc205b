/* host/serve/guard.c - DNS rebinding needs a name, so any address will do as the Host. Its port says nothing, since a
 * tunnel changes it; but an Origin must have the very port that the browser asked for. */
#include "host/serve/guard.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "io/text.h"

/* Of NAME, NAME:PORT or [ADDRESS]:PORT. Empty if it is none of those. */
static meros_span name_in(const char *authority)
{
    const bool has_brackets = *authority == '[';
    const meros_span name = {authority + has_brackets, strcspn(authority + has_brackets, has_brackets ? "]" : ":")};
    const char *rest = name.at + name.length;
    const bool is_closed = !has_brackets || *rest++ == ']';
    const bool is_whole = is_closed && (!*rest || (*rest == ':' && !rest[1 + strspn(rest + 1, "0123456789")]));
    return is_whole ? name : meros_span_of("");
}

static bool is_address(meros_span name)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    return snprintf(text, sizeof text, "%.*s", (int)name.length, name.at) < (int)sizeof text &&
           (inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1);
}

static bool is_listed(meros_span name, const char *list)
{
    for (size_t length; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        const meros_span listed = meros_span_trim((meros_span){list, length});
        if (name.length && listed.length == name.length && strncasecmp(listed.at, name.at, name.length) == 0)
            return true;
    }
    return false;
}

/* A proxy may rewrite the Host, so a page of a name that the operator has listed is the server's too. */
static bool is_own_origin(const meros_settings *settings, const meros_provenance *from)
{
    const meros_span origin = meros_span_of(from->origin);
    if (!meros_span_starts(origin, "http://") && !meros_span_starts(origin, "https://")) return false;
    const char *authority = strstr(from->origin, "//") + 2;
    return strcasecmp(authority, from->host) == 0 || (is_listed(name_in(authority), settings->allowed_hosts) &&
                                                      !is_listed(name_in(from->host), settings->allowed_hosts));
}

static bool is(const char *header, const char *value)
{
    return header && strcmp(header, value) == 0;
}

void meros_guard(meros_problem *problem, const meros_settings *settings, const meros_provenance *from, bool only_reads)
{
    const meros_span name = name_in(from->host ? from->host : "");
    if (!name.length) {
        meros_refuse(problem, MEROS_BAD_REQUEST, "bad_host",
                     "the request needs a Host header, with a name or an address");
        return;
    }
    if (!is_address(name) && !meros_span_is(name, "localhost") && !is_listed(name, settings->host) &&
        !is_listed(name, settings->allowed_hosts))
        meros_refuse(problem, MEROS_FORBIDDEN, "bad_host", "'%.*s' is not a name of this server; see --allowed-hosts",
                     (int)name.length, name.at);
    const bool is_foreign = is(from->fetch_site, "cross-site") || is(from->fetch_site, "same-site");
    if ((from->origin && !is_own_origin(settings, from)) ||
        (is_foreign && !(only_reads && is(from->fetch_mode, "navigate"))))
        meros_refuse(problem, MEROS_FORBIDDEN, "bad_origin", "pages of other sites may not use this server");
}
