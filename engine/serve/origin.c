#include "engine/serve/origin.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    char text[256];
} HostName;

static const char *after_scheme(const char *url) {
    const char *mark = strstr(url, "://");
    return mark ? mark + 3 : url;
}

/* Without the port, which a tunnel or a container may change, and without IPv6's brackets. */
static HostName name_of(const char *authority) {
    HostName name;
    const bool has_brackets = *authority == '[';
    authority += has_brackets;
    snprintf(name.text, sizeof name.text, "%.*s",
             (int)strcspn(authority, has_brackets ? "]" : ":/"), authority);
    return name;
}

static bool is_allowed(const char *authority, const OptionList *allowed) {
    for (size_t i = 0; i < allowed->count; i++)
        if (strcasecmp(name_of(after_scheme(allowed->items[i])).text, name_of(authority).text) == 0)
            return true;
    return false;
}

/* Any other name may be one that a page's owner has pointed at this machine (DNS rebinding). */
static bool is_ours(const char *name, const char *address) {
    const char *const ours[] = {"localhost", "127.0.0.1", "::1", address};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (strcasecmp(name, ours[i]) == 0) return true;
    struct in6_addr parsed;
    return (strcmp(address, "0.0.0.0") == 0 || strcmp(address, "::") == 0) &&
           (inet_pton(AF_INET, name, &parsed) == 1 || inet_pton(AF_INET6, name, &parsed) == 1);
}

static Status refuse(const char *header, const char *value, Error *err) {
    return error_set(
        err, ERR_USAGE,
        "the %s '%.100s' is not this server's; start it with --allow-host NAME to allow one",
        header, value);
}

Status origin_check(const RequestSource *request, const char *address, const OptionList *allowed,
                    Error *err) {
    const char *host = request->host, *site = request->fetch_site;
    if (host && !is_ours(name_of(host).text, address) && !is_allowed(host, allowed))
        return refuse("Host", host, err);
    if (request->origin) {
        const char *page = after_scheme(request->origin);
        if ((host && strcasecmp(page, host) == 0) || is_allowed(page, allowed)) return OK;
        return refuse("Origin", request->origin, err);
    }
    if (!site || request->is_for_board || !strcmp(site, "same-origin") || !strcmp(site, "none"))
        return OK;
    return error_set(err, ERR_USAGE, "another site's page may not send requests here");
}
