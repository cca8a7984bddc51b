/* service.h: the nets, threads and searches behind the server's chess routes.
 *
 * Work that takes one pass of a net has a pool to itself, so it never waits behind a search. */
#pragma once
#include "engine/serve/pool.h"
#include "engine/serve/question.h"
#include "search/search.h"

typedef struct {
    SearchOptions search; /* What every search starts from. */
    PoolLimits searches;
    int64_t max_time_ms;
    uint64_t seed; /* For a request that gives none. */
} ServiceOptions;

/* What one worker has opened, by the roster's index. Each part is made when first needed. */
typedef struct {
    Evaluator *evaluators[ROSTER_MAX_NETS];
    Search *searches[ROSTER_MAX_NETS];
} WorkerCache;

typedef struct {
    ServiceOptions options;
    Roster roster;
    Pool *quick_pool, *search_pool;
    WorkerCache *quick_desks, *search_desks; /* One for each worker. */
    int quick_workers;
} Service;

/* Fails at once if a net cannot run. Call service_close on the zeroed service even then. */
MUST_CHECK Status service_open(Service *service, const ServiceOptions *options,
                               const OptionList *nets, Error *err);
void service_close(Service *service);

/* For a task in the quick pool: the net's own view of a position that has a legal move. */
MUST_CHECK Status service_predict(Service *service, int worker, const Question *question,
                                  Prediction *prediction, int *centipawns, Error *err);
/* For a task in the search pool: a prepared search that remembers no earlier request. */
MUST_CHECK Status service_search(Service *service, int worker, const Question *question,
                                 int line_count, Search **out, Error *err);

/* Their state is a Service. */
extern const Route engine_routes[], game_routes[];
