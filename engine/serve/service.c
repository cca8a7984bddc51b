#include "engine/serve/service.h"

#include <stdlib.h>

#include "search/position_stack.h"

enum { MAX_QUICK_WORKERS = 8, QUICK_QUEUE = 256 };

static Status open_evaluator(Service *service, int worker, int net, Evaluator **out, Error *err) {
    Evaluator **slot = &service->quick_desks[worker].evaluators[net];
    if (!*slot)
        TRY(evaluator_open(service->roster.entries[net].net,
                           search_options_device(&service->options.search), 1, 1, slot, err));
    *out = *slot;
    return OK;
}

Status service_predict(Service *service, int worker, const Question *question,
                       Prediction *prediction, int *centipawns, Error *err) {
    Evaluator *evaluator;
    TRY(open_evaluator(service, worker, question->net, &evaluator, err));
    const int elo = question->rating ? (int)question->rating : SEARCH_FULL_STRENGTH_ELO;
    PositionStack positions;
    Sample sample;
    positions_start(&positions, &question->game, elo, elo);
    positions_sample(&positions, &sample);
    TRY(evaluator->evaluate(evaluator, &sample, 1, prediction, err));
    *centipawns = evaluator->centipawns(evaluator, prediction->value);
    return OK;
}

Status service_search(Service *service, int worker, const Question *question, int line_count,
                      Search **out, Error *err) {
    Search **slot = &service->search_desks[worker].searches[question->net];
    if (!*slot) TRY(search_create(service->roster.entries[question->net].net, NULL, slot, err));
    SearchOptions options = service->options.search;
    if (question->has_kind) options.kind = question->kind;
    if (question->has_temperature) options.temperature = (float)question->temperature;
    options.limit_strength = question->rating > 0;
    if (question->rating) options.elo = (int)question->rating;
    options.multi_pv = line_count;
    search_set_options(*slot, &options);
    search_new_game(*slot, question->seed ? (uint64_t)question->seed : service->options.seed);
    *out = *slot;
    return search_prepare(*slot, err);
}

static Status try_nets(Service *service, Error *err) {
    for (int net = 0; net < service->roster.count; net++) {
        Evaluator *evaluator;
        TRY(error_prefix(err, open_evaluator(service, 0, net, &evaluator, err), "%s",
                         service->roster.entries[net].name));
    }
    Search *search;
    return service_search(service, 0, &(Question){0}, 1, &search, err);
}

Status service_open(Service *service, const ServiceOptions *options, const OptionList *nets,
                    Error *err) {
    service->options = *options;
    service->quick_workers = MIN(options->searches.workers, MAX_QUICK_WORKERS);
    service->quick_desks = calloc((size_t)service->quick_workers, sizeof(WorkerCache));
    service->search_desks = calloc((size_t)options->searches.workers, sizeof(WorkerCache));
    if (!service->quick_desks || !service->search_desks) return error_no_memory(err);
    TRY(roster_load(&service->roster, nets, err));
    TRY(try_nets(service, err));
    const PoolLimits quick = {service->quick_workers, QUICK_QUEUE, options->searches.max_wait_s};
    TRY(pool_create(quick, &service->quick_pool, err));
    return pool_create(options->searches, &service->search_pool, err);
}

static void free_desks(WorkerCache *desks, int count) {
    for (int i = 0; desks && i < count; i++) {
        for (int net = 0; net < ROSTER_MAX_NETS; net++) {
            evaluator_close(desks[i].evaluators[net]);
            search_free(desks[i].searches[net]);
        }
    }
    free(desks);
}

void service_close(Service *service) {
    pool_close(service->quick_pool);
    pool_close(service->search_pool);
    free_desks(service->quick_desks, service->quick_workers);
    free_desks(service->search_desks, service->options.searches.workers);
    roster_free(&service->roster);
}
