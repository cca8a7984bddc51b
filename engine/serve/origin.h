/* origin.h: keeps other sites' pages from driving the server through their visitor's browser. */
#pragma once
#include "base/options.h"

/* A request's headers, each NULL if absent. */
typedef struct {
    const char *host, *origin;
    const char *fetch_site; /* Sec-Fetch-Site, which also marks an image or a script of a page. */
    bool is_for_board;      /* It asks for "/", to which any page may link. */
} RequestSource;

/* `address` is the one listened on, and `allowed` the host names that the user has added. */
MUST_CHECK Status origin_check(const RequestSource *request, const char *address,
                               const OptionList *allowed, Error *err);
