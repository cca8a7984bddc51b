#include "engine/serve/fhe_routes.h"

#include <stdlib.h>

#include "engine/serve/fhe_service.h"
#include "engine/serve/pool.h"
#include "search/nets.h"

enum { ROUTE_COUNT = 3, UPLOADS_AT_ONCE = 2, QUERIES_AT_ONCE = 8, MAX_WAIT_S = 120 };

struct FheRoutes {
    FheService *service;
    Pool *pool;
    Route table[ROUTE_COUNT + 1];
};

typedef struct {
    FheService *service;
    const Buffer *body;
    Reply *reply;
} FheTask;

static Status get_net(void *state, Request *request, Reply *reply, Error *err) {
    (void)request;
    const FheRoutes *routes = state;
    return reply_json(reply, fhe_description_to_json(fhe_service_description(routes->service)),
                      err);
}

static Status add_key(void *context, int worker, Error *err) {
    (void)worker;
    const FheTask *task = context;
    FheId id;
    TRY(error_prefix(
        err, fhe_service_add_key(task->service, task->body->data, task->body->size, &id, err),
        "the key"));
    return reply_json(task->reply, json_pack("{s:s}", "key_id", fhe_id_text(id).text), err);
}

static Status answer(void *context, int worker, Error *err) {
    (void)worker;
    const FheTask *task = context;
    bool needs_key = false;
    const Status status = fhe_service_answer(task->service, task->body->data, task->body->size,
                                             &task->reply->body, &needs_key, err);
    task->reply->content_type = "application/octet-stream";
    if (needs_key) task->reply->failure_status = 404;
    return error_prefix(err, status, "the query");
}

static Status post_key(void *state, Request *request, Reply *reply, Error *err) {
    const FheRoutes *routes = state;
    return pool_run(routes->pool, add_key,
                    &(FheTask){routes->service, request_body(request), reply}, err);
}

static Status post_query(void *state, Request *request, Reply *reply, Error *err) {
    const FheRoutes *routes = state;
    return pool_run(routes->pool, answer, &(FheTask){routes->service, request_body(request), reply},
                    err);
}

static Status open_service(const char *net_name, const char *parameters_name, int threads,
                           FheService **service, Error *err) {
    CkksParameters parameters;
    if (parameters_name) TRY(ckks_parameters_parse(parameters_name, &parameters, err));
    Net *net = NULL;
    TRY(nets_open(net_name, &net, err));
    FheDescription *description = NULL;
    Status status = fhe_describe_net(net, parameters_name ? &parameters : NULL, &description, err);
    if (status == OK) status = fhe_service_create(description, net, threads, service, err);
    net_free(net);
    return error_prefix(err, status, "%s", net_name);
}

Status fhe_routes_create(const char *net_name, const char *parameters_name, int threads,
                         FheRoutes **out, Error *err) {
    *out = NULL;
    FheRoutes *routes = calloc(1, sizeof *routes);
    if (!routes) return error_no_memory(err);
    const PoolLimits limits = {1, UPLOADS_AT_ONCE + QUERIES_AT_ONCE, MAX_WAIT_S};
    Status status = open_service(net_name, parameters_name, threads, &routes->service, err);
    if (status == OK) status = pool_create(limits, &routes->pool, err);
    if (status != OK) {
        fhe_routes_free(routes);
        return status;
    }
    const FheDescription *d = fhe_service_description(routes->service);
    routes->table[0] = (Route){"GET", "/fhe/net", get_net, ""};
    routes->table[1] =
        (Route){"POST", "/fhe/keys", post_key, "", eval_key_file_bytes(d), UPLOADS_AT_ONCE};
    routes->table[2] =
        (Route){"POST", "/fhe/infer", post_query, "", fhe_query_bytes(d), QUERIES_AT_ONCE};
    *out = routes;
    return OK;
}

void fhe_routes_free(FheRoutes *routes) {
    if (!routes) return;
    pool_close(routes->pool);
    fhe_service_free(routes->service);
    free(routes);
}

RouteTable fhe_routes_table(FheRoutes *routes) {
    static const Route none[] = {{0}};
    return (RouteTable){routes ? routes->table : none, routes};
}
