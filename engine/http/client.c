#include "engine/http/client.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

struct HttpClient {
    CURL *curl;
    struct curl_slist *binary_headers, *json_headers;
    Buffer url, shown_url;
    size_t server_length;
};

typedef struct {
    Buffer *reply;
    size_t limit_bytes;
} ReplySink;

static struct curl_slist *make_headers(const char *content_type) {
    struct curl_slist *headers = curl_slist_append(NULL, content_type);
    /* An empty Expect saves waiting for leave to send a large body. */
    if (!headers || curl_slist_append(headers, "Expect:")) return headers;
    curl_slist_free_all(headers);
    return NULL;
}

Status http_client_open(const char *url, HttpClient **out, Error *err) {
    *out = NULL;
    if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
        return error_set(err, ERR_USAGE, "a server's URL starts with http:// or https://");
    HttpClient *client = calloc(1, sizeof *client);
    if (!client) return error_no_memory(err);
    client->server_length = strlen(url) - (url[strlen(url) - 1] == '/');
    buffer_append(&client->url, url, client->server_length);
    client->curl = curl_easy_init();
    client->binary_headers = make_headers("Content-Type: application/octet-stream");
    client->json_headers = make_headers("Content-Type: application/json");
    if (!client->curl || !client->binary_headers || !client->json_headers || client->url.failed) {
        http_client_close(client);
        return error_no_memory(err);
    }
    *out = client;
    return OK;
}

void http_client_close(HttpClient *client) {
    if (!client) return;
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->binary_headers);
    curl_slist_free_all(client->json_headers);
    buffer_free(&client->url);
    buffer_free(&client->shown_url);
    free(client);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    const ReplySink *sink = context;
    if (size * count > sink->limit_bytes - sink->reply->size) return 0;
    buffer_append(sink->reply, bytes, size * count);
    return sink->reply->failed ? 0 : size * count;
}

static Status report_refusal(const char *url, long code, const Buffer *reply, Error *err) {
    json_t *json = json_loadb(buffer_text(reply), reply->size, 0, NULL);
    const char *cause = json_string_value(json_object_get(json, "error"));
    error_set(err, ERR_IO, "%s: HTTP status %ld%s%.300s", url, code, cause ? ": " : "",
              cause ? cause : "");
    json_decref(json);
    for (char *at = err ? err->message : ""; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    return ERR_IO;
}

static Status set_path(HttpClient *client, const char *path, Error *err) {
    buffer_truncate(&client->url, client->server_length);
    buffer_puts(&client->url, path);
    TRY(buffer_status(&client->url, err));
    const char *url = client->url.data, *host = url + strcspn(url, "/");
    host += strspn(host, "/");
    const int scheme_length = (int)(host - url);
    const char *end = host + strcspn(host, "/?#");
    for (const char *at = host; at < end; at++)
        if (*at == '@') host = at + 1;
    buffer_truncate(&client->shown_url, 0);
    buffer_printf(&client->shown_url, "%.*s%.*s%s", scheme_length, url, (int)(end - host), host,
                  path);
    return buffer_status(&client->shown_url, err);
}

double http_client_retry_after_s(const HttpClient *client) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &seconds);
    return (double)MAX(seconds, 0);
}

Status http_client_call(HttpClient *client, const HttpCall *call, Buffer *reply, long *code,
                        Error *err) {
    CURL *curl = client->curl;
    ReplySink sink = {reply, call->reply_limit_bytes};
    *code = 0;
    buffer_truncate(reply, 0);
    TRY(set_path(client, call->path, err));
    const char *url = client->shown_url.data;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, client->url.data);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)call->timeout_s);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
    if (call->body) {
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER,
                         call->is_json ? client->json_headers : client->binary_headers);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body->size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buffer_text(call->body));
    }
    const CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, code);
    if (result == CURLE_WRITE_ERROR)
        return error_set(err, ERR_LIMIT, "%s: the reply is over %zu bytes", url, sink.limit_bytes);
    if (result != CURLE_OK)
        return error_set(err, ERR_IO, "%s: %s", url, curl_easy_strerror(result));
    return *code == 200 ? OK : report_refusal(url, *code, reply, err);
}
