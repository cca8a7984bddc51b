#include "engine/serve/page.h"

#include "base/embed.h"

EMBED_FILE(board_css, "engine/serve/page/board.css");
EMBED_FILE(icon_svg, "engine/serve/page/icon.svg");
EMBED_FILE(index_html, "engine/serve/page/index.html");
EMBED_FILE(pieces_svg, "engine/serve/page/pieces.svg");
EMBED_FILE(style_css, "engine/serve/page/style.css");
EMBED_FILE(openapi_yaml, "docs/openapi.yaml");
EMBED_FILE(api_js, "engine/serve/page/api.js");
EMBED_FILE(board_js, "engine/serve/page/board.js");
EMBED_FILE(captions_js, "engine/serve/page/captions.js");
EMBED_FILE(display_js, "engine/serve/page/display.js");
EMBED_FILE(dom_js, "engine/serve/page/dom.js");
EMBED_FILE(graph_js, "engine/serve/page/graph.js");
EMBED_FILE(hand_js, "engine/serve/page/hand.js");
EMBED_FILE(main_js, "engine/serve/page/main.js");
EMBED_FILE(moves_js, "engine/serve/page/moves.js");
EMBED_FILE(opinion_js, "engine/serve/page/opinion.js");
EMBED_FILE(opponent_js, "engine/serve/page/opponent.js");
EMBED_FILE(pickers_js, "engine/serve/page/pickers.js");
EMBED_FILE(record_js, "engine/serve/page/record.js");
EMBED_FILE(review_js, "engine/serve/page/review.js");
EMBED_FILE(score_js, "engine/serve/page/score.js");
EMBED_FILE(storage_js, "engine/serve/page/storage.js");
EMBED_FILE(table_js, "engine/serve/page/table.js");
EMBED_FILE(transfer_js, "engine/serve/page/transfer.js");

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

#define ASSET(path, type, name)                                            \
    {                                                                      \
        "GET", path, get_asset, ANY_PARAMETERS, .detail = &(const Asset) { \
            type "; charset=utf-8", name, name##_end                       \
        }                                                                  \
    }

const Route page_routes[] = {
    ASSET("/board.css", "text/css", board_css),
    ASSET("/icon.svg", "image/svg+xml", icon_svg),
    ASSET("/", "text/html", index_html),
    ASSET("/pieces.svg", "image/svg+xml", pieces_svg),
    ASSET("/style.css", "text/css", style_css),
    ASSET("/openapi.yaml", "application/yaml", openapi_yaml),
    ASSET("/api.js", "text/javascript", api_js),
    ASSET("/board.js", "text/javascript", board_js),
    ASSET("/captions.js", "text/javascript", captions_js),
    ASSET("/display.js", "text/javascript", display_js),
    ASSET("/dom.js", "text/javascript", dom_js),
    ASSET("/graph.js", "text/javascript", graph_js),
    ASSET("/hand.js", "text/javascript", hand_js),
    ASSET("/main.js", "text/javascript", main_js),
    ASSET("/moves.js", "text/javascript", moves_js),
    ASSET("/opinion.js", "text/javascript", opinion_js),
    ASSET("/opponent.js", "text/javascript", opponent_js),
    ASSET("/pickers.js", "text/javascript", pickers_js),
    ASSET("/record.js", "text/javascript", record_js),
    ASSET("/review.js", "text/javascript", review_js),
    ASSET("/score.js", "text/javascript", score_js),
    ASSET("/storage.js", "text/javascript", storage_js),
    ASSET("/table.js", "text/javascript", table_js),
    ASSET("/transfer.js", "text/javascript", transfer_js),
    {0},
};
