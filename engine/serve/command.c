#include <math.h>
#include <signal.h>
#include <string.h>

#include "engine/commands.h"
#include "engine/core/player.h"
#include "engine/serve/fhe_routes.h"
#include "engine/serve/http.h"
#include "engine/serve/page.h"
#include "engine/serve/service.h"
#include "search/nets.h"

enum { SERVER_HASH_MB = 16, PATROL_INTERVAL_NS = 50 * 1000 * 1000 };

static struct {
    const char *host, *fhe_net, *fhe_parameters;
    bool fhe;
    OptionList nets, settings, allowed_hosts;
    int64_t port, queue, connections;
    double max_time_s, max_wait_s, timeout_s;
} flags = {.host = "127.0.0.1",
           .port = 8080,
           .max_time_s = 10,
           .queue = 64,
           .connections = 256,
           .max_wait_s = 15,
           .timeout_s = 5};

static Status announce(int port, bool as_json, Error *err) {
    char url[96];
    snprintf(url, sizeof url, strchr(flags.host, ':') ? "http://[%s]:%d/" : "http://%s:%d/",
             flags.host, port);
    if (as_json)
        TRY(json_print_line(stdout, json_pack("{ss si}", "url", url, "port", port), err));
    else
        printf("Listening on %s\n", url);
    return fflush(stdout) == 0 ? OK : error_errno(err, "standard output");
}

static Status serve(Service *service, FheRoutes *fhe, const sigset_t *stop_signals, bool as_json,
                    Error *err) {
    const RouteTable tables[] = {
        {engine_routes, service},
        {game_routes, service},
        {page_routes, NULL},
        fhe_routes_table(fhe),
    };
    const HttpOptions options = {flags.host,          (int)flags.port, (int)flags.connections,
                                 flags.timeout_s,     tables,          COUNT_OF(tables),
                                 &flags.allowed_hosts};
    HttpServer *server;
    TRY(http_start(&options, &server, err));
    const Status status = announce(http_port(server), as_json, err);
    const struct timespec interval = {0, PATROL_INTERVAL_NS};
    while (status == OK && sigtimedwait(stop_signals, NULL, &interval) < 0) http_patrol(server);
    http_stop(server);
    return status;
}

static Status run_serve(Invocation *call, Error *err) {
    if (flags.timeout_s < 1 || flags.timeout_s > 3600 || flags.max_wait_s > 3600)
        return error_set(err, ERR_USAGE, "--timeout takes 1s to 1h, and --max-wait at most 1h");
    if (flags.max_time_s < 0.001 || flags.max_time_s > 3600)
        return error_set(err, ERR_USAGE, "--max-time takes 0.001s to 1h");
    ServiceOptions options = {search_options_default(),
                              {call->threads, (int)flags.queue, flags.max_wait_s},
                              llround(flags.max_time_s * 1000),
                              call->seed};
    options.search.hash_mb = SERVER_HASH_MB;
    TRY(player_apply_settings(&flags.settings, &options.search, err));

    /* Blocked before any thread starts, so that only sigtimedwait ever sees them. */
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);

    Service service = {0};
    Status status = service_open(&service, &options, &flags.nets, err);
    FheRoutes *fhe = NULL;
    if (status == OK && (flags.fhe || flags.fhe_net || flags.fhe_parameters))
        status = fhe_routes_create(flags.fhe_net ? flags.fhe_net : NET_FHE, flags.fhe_parameters,
                                   call->threads, &fhe, err);
    if (status == OK) status = serve(&service, fhe, &stop_signals, call->json, err);
    fhe_routes_free(fhe);
    service_close(&service);
    return status;
}

static const Option options[] = {
    {"host", 0, "ADDRESS", "Where to listen (default 127.0.0.1: this machine only)",
     OPTION_TEXT(&flags.host)},
    {"allow-host", 0, "NAME", "Answer to this host name too, and to its pages; may be repeated",
     OPTION_LIST(&flags.allowed_hosts)},
    {"port", 0, "N", "The port; 0 picks a free one (default 8080)",
     OPTION_INT(&flags.port, 0, 65535)},
    {"net", 0, "[NAME=]NET", "Serve this net too; may be repeated, and the first is the default",
     OPTION_LIST(&flags.nets)},
    {"fhe", 0, NULL, "Also answer encrypted queries, with the built-in net",
     OPTION_FLAG(&flags.fhe)},
    {"fhe-net", 0, "NET", "The same with this net", OPTION_TEXT(&flags.fhe_net)},
    {"fhe-parameters", 0, "SET", "Its parameters, as `fhe keygen` takes them",
     OPTION_TEXT(&flags.fhe_parameters)},
    {"option", 0, "NAME=VALUE", "Set a UCI option for every search; may be repeated",
     OPTION_LIST(&flags.settings)},
    {"max-time", 0, "TIME", "The longest search (default 10s)", OPTION_DURATION(&flags.max_time_s)},
    {"queue", 0, "N", "Searches that may wait for a thread (default 64)",
     OPTION_INT(&flags.queue, 0, 4096)},
    {"max-wait", 0, "TIME", "How long one may wait (default 15s)",
     OPTION_DURATION(&flags.max_wait_s)},
    {"connections", 0, "N", "Connections served at once (default 256)",
     OPTION_INT(&flags.connections, 4, 4096)},
    {"timeout", 0, "TIME", "For a request to arrive, and for an idle connection (default 5s)",
     OPTION_DURATION(&flags.timeout_s)},
    {0},
};

const Command command_serve = {
    .name = "serve",
    .synopsis = "[--host ADDRESS] [--port N] [--net NET]...",
    .summary = "Serve a board for the browser, and moves and evaluations as JSON",
    .details =
        "Prints its address once it listens, and runs until SIGTERM or Ctrl-C. The board is\n"
        "at /, and /openapi.yaml describes the routes. --threads searches run at once, each\n"
        "with Hash=16 unless told otherwise. There is no login and no TLS.",
    .example = "plykiln-engine serve --net mine=net.safetensors\n"
               "curl 'http://127.0.0.1:8080/move?position=startpos&moves=e4&time=200'",
    .options = options,
    .run = run_serve,
};
