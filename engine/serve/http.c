#include "engine/serve/http.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "engine/serve/origin.h"
#include "engine/serve/request.h"

enum { HEAD_BYTES = 16384, JOINED_BODY_BYTES = 1 << 16 };
static const double FAREWELL_S = 5;

typedef struct {
    const Route *route;
    void *state;
    atomic_int active;
} Endpoint;

struct HttpServer {
    HttpOptions options;
    struct mg_context *context;
    WatchList watches;
    atomic_int connections, requests;
    atomic_bool stopping;
    char complaint[256]; /* CivetWeb's, while it starts. */
    atomic_bool has_started;
    size_t endpoint_count;
    Endpoint endpoints[];
};

typedef struct {
    int code;
    const char *allow; /* The method to name in a 405. */
    bool is_last;
    Reply reply;
} Response;

static HttpServer *server_of(const struct mg_connection *connection) {
    return mg_get_user_data(mg_get_context(connection));
}

static int append_json(const char *text, size_t size, void *buffer) {
    buffer_append(buffer, text, size);
    return 0;
}

Status reply_json(Reply *reply, json_t *value, Error *err) {
    if (!value) return error_no_memory(err);
    reply->content_type = "application/json";
    buffer_truncate(&reply->body, 0);
    const int failed =
        json_dump_callback(value, append_json, &reply->body, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(value);
    buffer_putc(&reply->body, '\n');
    return failed ? error_no_memory(err) : buffer_status(&reply->body, err);
}

static void set_refusal(Response *response, int code, const char *cause) {
    response->code = code;
    buffer_free(&response->reply.body);
    if (reply_json(&response->reply, json_pack("{so}", "error", json_text(cause)), NULL) != OK)
        buffer_free(&response->reply.body);
}

static void write_head(Buffer *out, struct mg_connection *connection, const Response *response) {
    const Reply *reply = &response->reply;
    buffer_printf(out,
                  "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                  "Content-Security-Policy: default-src 'self'; frame-ancestors 'none'\r\n",
                  response->code, mg_get_response_code_text(connection, response->code),
                  reply->content_type ? reply->content_type : "application/octet-stream",
                  reply->body.size);
    if (response->code == 503) buffer_puts(out, "Retry-After: 1\r\n");
    if (response->code == 405) buffer_printf(out, "Allow: %s\r\n", response->allow);
    if (response->is_last)
        buffer_puts(out, "Connection: close\r\n\r\n");
    else
        buffer_printf(out, "Connection: keep-alive\r\nKeep-Alive: timeout=%d\r\n\r\n",
                      (int)server_of(connection)->options.timeout_s);
}

/* A small body goes out with the head, in one packet. Releases the reply. */
static void send_response(struct mg_connection *connection, Response *response, bool with_body) {
    Buffer *body = &response->reply.body, out = {0};
    const size_t size = with_body ? body->size : 0;
    write_head(&out, connection, response);
    if (size > 0 && size <= JOINED_BODY_BYTES) buffer_append(&out, body->data, size);
    bool is_sent = !out.failed && mg_write(connection, out.data, out.size) == (int)out.size;
    if (is_sent && size > JOINED_BODY_BYTES)
        is_sent = mg_write(connection, body->data, size) == (int)size;
    if (response->is_last || !is_sent) mg_disable_connection_keep_alive(connection);
    buffer_free(&out);
    buffer_free(body);
}

static int code_of(Status status) {
    switch (status) {
    case OK: return 200;
    case ERR_USAGE:
    case ERR_FORMAT:
    case ERR_UNSUPPORTED: return 400;
    case ERR_LIMIT: return 413;
    case ERR_TIMEOUT: return 503;
    default: return 500;
    }
}

static int run_handler(HttpServer *server, Endpoint *endpoint, Request *request, Reply *reply,
                       Error *err) {
    request->route = endpoint->route;
    Status status = request_read_query(request, err);
    if (status != OK) return code_of(status);
    status = request_read_body(request, server->options.timeout_s, err);
    if (status != OK) return status == ERR_IO ? 408 : code_of(status);
    status = endpoint->route->handle(endpoint->state, request, reply, err);
    if (status != OK && reply->failure_status) return reply->failure_status;
    return code_of(status == OK ? buffer_status(&reply->body, err) : status);
}

static void answer(HttpServer *server, Endpoint *endpoint, Request *request, Response *response) {
    const int limit = endpoint->route->max_active;
    Error err;
    if (atomic_fetch_add(&endpoint->active, 1) >= limit && limit > 0)
        response->code =
            code_of(error_set(&err, ERR_TIMEOUT, "the server is busy: %s takes %d at once",
                              endpoint->route->path, limit));
    else
        response->code = run_handler(server, endpoint, request, &response->reply, &err);
    atomic_fetch_sub(&endpoint->active, 1);
    if (response->code != 200) set_refusal(response, response->code, err.message);
}

static void dispatch(HttpServer *server, const char *method, const char *path, Request *request,
                     Response *response) {
    for (size_t i = 0; i < server->endpoint_count; i++) {
        const Route *route = server->endpoints[i].route;
        if (strcmp(route->path, path) != 0) continue;
        if (strcmp(route->method, method) == 0) {
            answer(server, &server->endpoints[i], request, response);
            return;
        }
        response->allow = response->allow ? "GET, POST" : route->method;
    }
    if (response->allow)
        set_refusal(response, 405, "this route does not take that method");
    else
        set_refusal(response, 404, "no such route; /openapi.yaml lists them");
}

/* When threads run short, connections are not kept, so that clients take turns. */
static bool keeps_connection(HttpServer *server, const struct mg_connection *connection) {
    if (server->stopping || server->connections * 4 > server->options.connections * 3) return false;
    const char *wish = mg_get_header(connection, "Connection");
    if (wish) return strcasestr(wish, "keep-alive") != NULL;
    return strcmp(mg_get_request_info(connection)->http_version, "1.1") == 0;
}

static bool refuses_source(const HttpServer *server, const struct mg_connection *connection,
                           Response *response) {
    const RequestSource source = {mg_get_header(connection, "Host"),
                                  mg_get_header(connection, "Origin"),
                                  mg_get_header(connection, "Sec-Fetch-Site"),
                                  strcmp(mg_get_request_info(connection)->local_uri, "/") == 0};
    Error err;
    if (origin_check(&source, server->options.host, server->options.allowed_hosts, &err) == OK)
        return false;
    set_refusal(response, 403, err.message);
    return true;
}

/* Takes every request, so CivetWeb never looks for a file or a script. */
static int on_request(struct mg_connection *connection) {
    HttpServer *server = server_of(connection);
    const struct mg_request_info *info = mg_get_request_info(connection);
    const bool is_head = strcmp(info->request_method, "HEAD") == 0;
    Request request = {connection, &server->watches};
    request.has_unread_body =
        info->content_length > 0 || mg_get_header(connection, "Transfer-Encoding");
    Response response = {0};
    server->requests++;
    if (server->stopping)
        set_refusal(&response, 503, "the server is stopping");
    else if (!refuses_source(server, connection, &response))
        dispatch(server, is_head ? "GET" : info->request_method, info->local_uri, &request,
                 &response);
    request_free(&request);
    response.is_last = request.has_unread_body || !keeps_connection(server, connection);
    send_response(connection, &response, !is_head);
    server->requests--;
    if (request.has_unread_body) watch_linger(watch_find_socket(connection));
    return response.code;
}

static int on_unreadable_request(struct mg_connection *connection, int code, const char *cause) {
    Error err;
    error_set(&err, ERR_FORMAT, "%s: a request's head must be HTTP/1, within %d bytes and %g s",
              cause, HEAD_BYTES, server_of(connection)->options.timeout_s);
    Response response = {.is_last = true};
    set_refusal(&response, code, err.message);
    send_response(connection, &response, true);
    watch_linger(watch_find_socket(connection));
    return 0;
}

static int on_connect(const struct mg_connection *connection, void **data) {
    *data = NULL;
    server_of(connection)->connections++;
    return 0;
}

static void on_disconnect(const struct mg_connection *connection) {
    server_of(connection)->connections--;
}

/* Later complaints are about single clients, which are told themselves. */
static int on_complaint(const struct mg_connection *connection, const char *message) {
    HttpServer *server = server_of(connection);
    if (server && !server->has_started && !server->complaint[0])
        snprintf(server->complaint, sizeof server->complaint, "%s", message);
    return 1;
}

/* CivetWeb's syntax has lists and suffixes, so only a plain address may reach it. */
static Status write_address(const HttpOptions *options, char *out, size_t size, Error *err) {
    const char *host = strcmp(options->host, "localhost") == 0 ? "127.0.0.1" : options->host;
    struct in6_addr parsed;
    if (inet_pton(AF_INET, host, &parsed) == 1)
        snprintf(out, size, "%s:%d", host, options->port);
    else if (inet_pton(AF_INET6, host, &parsed) == 1)
        snprintf(out, size, "[%s]:%d", host, options->port);
    else
        return error_set(err, ERR_USAGE, "'%s' is not an address such as 127.0.0.1 or ::1", host);
    return OK;
}

static Status start_civetweb(HttpServer *server, Error *err) {
    char address[80], threads[16], timeout_ms[16], head_bytes[16];
    TRY(write_address(&server->options, address, sizeof address, err));
    snprintf(threads, sizeof threads, "%d", server->options.connections);
    snprintf(timeout_ms, sizeof timeout_ms, "%d", (int)(server->options.timeout_s * 1000));
    snprintf(head_bytes, sizeof head_bytes, "%d", HEAD_BYTES);
    /* clang-format off */
    const char *settings[] = {
        "listening_ports", address,
        "num_threads", threads,
        "max_request_size", head_bytes,
        "request_timeout_ms", timeout_ms,
        "keep_alive_timeout_ms", timeout_ms,
        "enable_keep_alive", "yes",
        "tcp_nodelay", "1",
        "listen_backlog", "1024",
        NULL,
    };
    /* clang-format on */
    const struct mg_callbacks callbacks = {.begin_request = on_request,
                                           .http_error = on_unreadable_request,
                                           .init_connection = on_connect,
                                           .connection_close = on_disconnect,
                                           .log_message = on_complaint};
    mg_init_library(0);
    server->context = mg_start(&callbacks, server, settings);
    server->has_started = true;
    if (server->context) return OK;
    mg_exit_library();
    return error_set(err, ERR_IO, "cannot listen on %s: %s", address, server->complaint);
}

/* Returns how many there are. `endpoints` may be NULL. */
static size_t list_endpoints(const HttpOptions *options, Endpoint *endpoints) {
    size_t count = 0;
    for (size_t i = 0; i < options->table_count; i++)
        for (const Route *route = options->tables[i].routes; route->method; route++, count++)
            if (endpoints) endpoints[count] = (Endpoint){route, options->tables[i].state};
    return count;
}

Status http_start(const HttpOptions *options, HttpServer **out, Error *err) {
    *out = NULL;
    HttpServer *server =
        calloc(1, sizeof *server + list_endpoints(options, NULL) * sizeof(Endpoint));
    if (!server) return error_no_memory(err);
    server->options = *options;
    server->endpoint_count = list_endpoints(options, server->endpoints);
    pthread_mutex_init(&server->watches.lock, NULL);
    const Status status = start_civetweb(server, err);
    if (status == OK)
        *out = server;
    else
        free(server);
    return status;
}

int http_port(const HttpServer *server) {
    struct mg_server_port port = {0};
    mg_get_server_ports(server->context, 1, &port);
    return port.port;
}

void http_patrol(HttpServer *server) { watch_patrol(&server->watches, server->stopping); }

void http_stop(HttpServer *server) {
    server->stopping = true;
    /* mg_stop cuts off replies that are being written, so they get their chance first. */
    for (const double end_s = clock_now_s() + FAREWELL_S;
         server->requests && clock_now_s() < end_s;) {
        http_patrol(server);
        clock_sleep_s(0.01);
    }
    mg_stop(server->context);
    mg_exit_library();
    pthread_mutex_destroy(&server->watches.lock);
    free(server);
}
