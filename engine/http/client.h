/* client.h: requests to one server, over libcurl. A client belongs to one thread at a time. */
#pragma once
#include "base/buffer.h"

typedef struct HttpClient HttpClient;

typedef struct {
    const char *path;   /* Appended to the server's URL. */
    const Buffer *body; /* NULL makes it a GET. */
    size_t reply_limit_bytes;
    int timeout_s;
    bool is_json; /* Whether the body is. */
} HttpCall;

/* Only http and https are spoken, and redirects are not followed. */
MUST_CHECK Status http_client_open(const char *url, HttpClient **out, Error *err);
void http_client_close(HttpClient *client); /* Accepts NULL. */

/* Any status but 200 fails too, with the "error" of a JSON reply. *code is 0 if none came.
 * Messages name the server by its host and port, since the rest of its URL may hold an API key. */
MUST_CHECK Status http_client_call(HttpClient *client, const HttpCall *call, Buffer *reply,
                                   long *code, Error *err);
/* What the last reply's Retry-After asked for, or 0. */
double http_client_retry_after_s(const HttpClient *client);
