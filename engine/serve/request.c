#include "engine/serve/request.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/parse.h"

enum { READ_BYTES = 1 << 16, SLOWEST_BYTES_PER_S = 1 << 18 };

const Route *request_route(const Request *request) { return request->route; }
Buffer *request_body(Request *request) { return &request->body; }

const char *request_text(const Request *request, const char *name) {
    for (int i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, name) == 0) return request->parameters[i].value;
    return NULL;
}

Status request_int(const Request *request, const char *name, int64_t min, int64_t max,
                   int64_t *value, Error *err) {
    const char *text = request_text(request, name);
    if (!text || (parse_i64(text, value) && *value >= min && *value <= max)) return OK;
    return error_set(err, ERR_USAGE,
                     "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%.40s'", name,
                     min, max, text);
}

Status request_real(const Request *request, const char *name, double min, double max, double *value,
                    Error *err) {
    const char *text = request_text(request, name);
    if (!text || (parse_double(text, value) && *value >= min && *value <= max)) return OK;
    return error_set(err, ERR_USAGE, "%s takes a number from %g to %g, not '%.40s'", name, min, max,
                     text);
}

void request_watch(Request *request, atomic_bool *stop) {
    watch_end(request->watches, &request->watch);
    if (!stop) return;
    request->watch = (Watch){watch_find_socket(request->connection), stop};
    watch_begin(request->watches, &request->watch);
}

/* False if the text held %00. */
static bool decode_in_place(char *text) {
    const int length = (int)strlen(text);
    const int decoded = mg_url_decode(text, length, text, length + 1, 1);
    return decoded == (int)strlen(text);
}

static bool lists_word(const char *words, const char *word) {
    for (const char *at = words; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        if (length == strlen(word) && memcmp(at, word, length) == 0) return true;
        at += length;
    }
    return false;
}

static Status add_parameter(Request *request, char *name, Error *err) {
    const char *allowed = request->route->parameters ? request->route->parameters : "";
    char *value = name + strcspn(name, "=");
    if (*value) *value++ = '\0';
    if (!decode_in_place(name) || !decode_in_place(value))
        return error_set(err, ERR_USAGE, "the query holds a NUL");
    if (!lists_word(allowed, name))
        return error_set(err, ERR_USAGE, "unknown parameter '%.40s'; %s takes: %s", name,
                         request->route->path, *allowed ? allowed : "none");
    if (request_text(request, name)) return error_set(err, ERR_USAGE, "%s is given twice", name);
    if (request->parameter_count == REQUEST_MAX_PARAMETERS)
        return error_set(err, ERR_USAGE, "over %d parameters", REQUEST_MAX_PARAMETERS);
    request->parameters[request->parameter_count++] = (Parameter){name, value};
    return OK;
}

Status request_read_query(Request *request, Error *err) {
    const char *query = mg_get_request_info(request->connection)->query_string;
    const char *allowed = request->route->parameters;
    if (!query || !*query || (allowed && strcmp(allowed, ANY_PARAMETERS) == 0)) return OK;
    buffer_puts(&request->query, query);
    TRY(buffer_status(&request->query, err));
    char *rest;
    for (char *pair = strtok_r(request->query.data, "&", &rest); pair;
         pair = strtok_r(NULL, "&", &rest))
        TRY(add_parameter(request, pair, err));
    return OK;
}

static Status refuse_size(const Route *route, Error *err) {
    return error_set(err, ERR_LIMIT, "%s %s takes a body of at most %zu bytes", route->method,
                     route->path, route->max_body_bytes);
}

/* `promised` is negative for a body in chunks. */
static Status read_to_end(Request *request, long long promised, Error *err) {
    Buffer *body = &request->body;
    for (int got = 1; got > 0 && (long long)body->size != promised;) {
        const size_t before = body->size;
        char *room = buffer_extend(body, READ_BYTES);
        if (!room) return error_no_memory(err);
        got = mg_read(request->connection, room, READ_BYTES);
        buffer_truncate(body, before + (size_t)MAX(got, 0));
        if (body->size > request->route->max_body_bytes) return refuse_size(request->route, err);
        if (got < 0 || (got == 0 && promised > 0))
            return error_set(err, ERR_IO, "the body stopped or was too slow after %zu bytes",
                             body->size);
    }
    request->has_unread_body = false;
    return OK;
}

Status request_read_body(Request *request, double timeout_s, Error *err) {
    if (!request->has_unread_body) return OK;
    const long long promised = mg_get_request_info(request->connection)->content_length;
    const size_t limit = request->route->max_body_bytes;
    if (promised > (long long)limit) return refuse_size(request->route, err);
    if (mg_get_header(request->connection, "Expect"))
        mg_printf(request->connection, "HTTP/1.1 100 Continue\r\n\r\n");
    const double bytes = promised < 0 ? (double)limit : (double)promised;
    request->watch = (Watch){watch_find_socket(request->connection), NULL,
                             clock_now_s() + timeout_s + bytes / SLOWEST_BYTES_PER_S};
    watch_begin(request->watches, &request->watch);
    const Status status = read_to_end(request, promised, err);
    watch_end(request->watches, &request->watch);
    return status;
}

void request_free(Request *request) {
    watch_end(request->watches, &request->watch);
    buffer_free(&request->query);
    buffer_free(&request->body);
}
