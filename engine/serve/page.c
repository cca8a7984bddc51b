#include "engine/serve/page.h"

#include "base/embed.h"

EMBED_FILE(openapi_yaml, "docs/openapi.yaml");

typedef struct {
    const char *content_type, *bytes, *end;
} Asset;

static Status get_asset(void *state, Request *request, Reply *reply, Error *err) {
    (void)state;
    const Asset *asset = request_route(request)->detail;
    reply->content_type = asset->content_type;
    buffer_append(&reply->body, asset->bytes, (size_t)(asset->end - asset->bytes));
    return buffer_status(&reply->body, err);
}

#define ASSET(path, type, name)                            \
    {                                                      \
        "GET", path, get_asset, .detail = &(const Asset) { \
            type "; charset=utf-8", name, name##_end       \
        }                                                  \
    }

const Route page_routes[] = {
    ASSET("/openapi.yaml", "application/yaml", openapi_yaml),
    {0},
};
