/* http.h: an HTTP server over CivetWeb that answers from route tables, and never from files. */
#pragma once
#include "base/options.h"
#include "engine/serve/route.h"

typedef struct HttpServer HttpServer;

typedef struct {
    const char *host; /* An IPv4 or IPv6 address, or "localhost". */
    int port;         /* 0 picks a free one. */
    int connections;  /* Served at once, each by a thread. */
    double timeout_s; /* For a request's head, and for an idle connection. */
    const RouteTable *tables;
    size_t table_count;
    const OptionList *allowed_hosts; /* Beyond its own address: see origin.h. */
} HttpOptions;

/* Serves on threads of its own until http_stop. The tables must last as long. */
MUST_CHECK Status http_start(const HttpOptions *options, HttpServer **out, Error *err);
int http_port(const HttpServer *server);
/* Cuts off bodies that are late and work that nobody waits for. Call it several times a second. */
void http_patrol(HttpServer *server);
/* Refuses new requests, lets those under way answer with what they have, and frees the server. */
void http_stop(HttpServer *server);
