/* request.h: the inside of a Request. Private to http.c and request.c. */
#pragma once
#include "engine/serve/route.h"
#include "engine/serve/watch.h"

enum { REQUEST_MAX_PARAMETERS = 24 };

typedef struct {
    const char *name, *value;
} Parameter;

struct Request {
    struct mg_connection *connection;
    WatchList *watches;
    const Route *route;
    Buffer query, body; /* The parameters point into the query. */
    Parameter parameters[REQUEST_MAX_PARAMETERS];
    int parameter_count;
    bool has_unread_body;
    Watch watch;
};

MUST_CHECK Status request_read_query(Request *request, Error *err);
/* ERR_LIMIT if the body is too long for the route, and ERR_IO if it is cut short or late. It has
 * timeout_s, and more in proportion to its size. */
MUST_CHECK Status request_read_body(Request *request, double timeout_s, Error *err);
void request_free(Request *request);
