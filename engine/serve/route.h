/* route.h: what a route of the server is, and all that its handler sees of HTTP.
 *
 * Handlers run side by side, each on its connection's thread. CivetWeb gives those threads only
 * 100 KB of stack, so anything heavier than reading parameters belongs in a Pool (pool.h). */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/json.h"

typedef struct Request Request;

typedef struct {
    const char *content_type;
    Buffer body;
    int failure_status; /* The HTTP status if the handler fails, or 0 for the usual one. */
} Reply;

/* For a page: links to it pick up parameters on their way, which mean nothing here. */
#define ANY_PARAMETERS "*"

typedef struct Route Route;
struct Route {
    const char *method, *path; /* "GET", which brings HEAD with it, or "POST". NULL ends a table. */
    /* A failure is sent as {"error": message}, with 400 for ERR_USAGE, ERR_FORMAT and
     * ERR_UNSUPPORTED, 413 for ERR_LIMIT, 503 for ERR_TIMEOUT (overload), and otherwise 500. */
    Status (*handle)(void *state, Request *request, Reply *reply, Error *err);
    const char *parameters; /* The query's allowed names, between spaces. Any other gets 400. */
    size_t max_body_bytes;  /* A longer body gets 413. */
    /* With this many requests under way the next gets 503, before its body is read, which bounds
     * the memory that bodies take. 0 means no limit. */
    int max_active;
    const void *detail; /* For a handler that serves several routes. */
};

/* Routes, and the state that their handlers share. It must outlive the server. */
typedef struct {
    const Route *routes;
    void *state;
} RouteTable;

const Route *request_route(const Request *request);
/* The whole body. The handler may change it, or keep it by leaving a zeroed Buffer in its place. */
Buffer *request_body(Request *request);
/* A decoded query parameter, or NULL. */
const char *request_text(const Request *request, const char *name);
/* These leave *value alone if the parameter is absent. */
MUST_CHECK Status request_int(const Request *request, const char *name, int64_t min, int64_t max,
                              int64_t *value, Error *err);
MUST_CHECK Status request_real(const Request *request, const char *name, double min, double max,
                               double *value, Error *err);

/* Has *stop set soon after the client hangs up or the server is told to stop. Call it again with
 * NULL before *stop goes out of scope. */
void request_watch(Request *request, atomic_bool *stop);

/* Releases the value. NULL reports that memory ran out. */
MUST_CHECK Status reply_json(Reply *reply, json_t *value, Error *err);
