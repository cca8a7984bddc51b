/* The routes that run a net, and those that say what the server has. */
#include <math.h>
#include <stdlib.h>

#include "base/version.h"
#include "engine/core/levels.h"
#include "engine/serve/describe.h"
#include "engine/serve/service.h"

enum {
    DEFAULT_TIME_MS = 300,
    DEFAULT_TOP = 5,
    /* For ranking moves by a net that has no policy. */
    RANKED_LINES = 256,
    RANKING_DEPTH = 3,
    RANKING_TIME_MS = 1000,
    RANKING_SCALE_CP = 40,
};

typedef struct {
    Service *service;
    Question question;
    SearchSignals signals;
    int64_t top;
    json_t *answer;
} EngineTask;

static const RosterEntry *net_of(const EngineTask *task) {
    return &task->service->roster.entries[task->question.net];
}

static json_t *describe_verdict(const EngineTask *task, const SearchLine *line,
                                const SearchStats *stats) {
    const Game *game = &task->question.game;
    json_t *score = net_of(task)->info.has_value
                        ? describe_score(line, board_side(game_board(game)))
                        : json_pack("{sn sn sn}", "eval", "mate", "wdl");
    return describe_both(score, json_pack("{so so si sI}", "net", json_text(net_of(task)->name),
                                          "ending", describe_ending(game), "depth", stats->depth,
                                          "nodes", (json_int_t)stats->nodes));
}

static SearchLimits limits_of(EngineTask *task, const Search *search) {
    const Question *q = &task->question;
    const int64_t max_ms = task->service->options.max_time_ms;
    SearchLimits limits = {.movetime_ms = q->nodes || q->depth ? max_ms : DEFAULT_TIME_MS};
    if (q->level) limits = level_limits(search, (int)q->level);
    if (q->nodes) limits.nodes = (uint64_t)q->nodes;
    if (q->time_ms) limits.movetime_ms = q->time_ms;
    limits.movetime_ms = MIN(limits.movetime_ms, max_ms);
    limits.depth = (int)q->depth;
    limits.signals = &task->signals;
    return limits;
}

static SearchLine ending_line(const Game *game) {
    if (game_ending(game) != GAME_CHECKMATE) return (SearchLine){.wdl = {0, 1, 0}};
    return (SearchLine){.score = {true, 0}, .wdl = {0, 0, 1}};
}

static Status search_position(void *context, int worker, Error *err) {
    EngineTask *task = context;
    const Game *game = &task->question.game;
    Search *search;
    TRY(service_search(task->service, worker, &task->question, 1, &search, err));
    const SearchLimits limits = limits_of(task, search);
    SearchResult result;
    TRY(search_run(search, game, &limits, NULL, &result, err));
    /* A drawn game may still have legal moves, but its value is settled. */
    const SearchLine verdict = game_ending(game) == GAME_ONGOING ? result.line : ending_line(game);
    task->answer = describe_both(describe_line(game_board(game), &result.line),
                                 describe_verdict(task, &verdict, &result.stats));
    return OK;
}

/* One pass of the net, overruled by a mate in one. */
static Status glance_at_position(void *context, int worker, Error *err) {
    EngineTask *task = context;
    Prediction p;
    int centipawns;
    TRY(service_predict(task->service, worker, &task->question, &p, &centipawns, err));
    SearchLine line = {{false, centipawns}, {p.wdl[0], p.wdl[1], p.wdl[2]}};
    for (int i = 0; i < p.move_count && !line.score.is_mate; i++)
        if (move_mates(game_board(&task->question.game), p.moves[i]))
            line = (SearchLine){{true, 1}, {1, 0, 0}};
    task->answer = describe_verdict(task, &line, &(SearchStats){.nodes = 1});
    return OK;
}

typedef struct {
    Move move;
    float weight;
} RankedMove;

typedef struct {
    RankedMove moves[MAX_MOVES];
    int count;
} Ranking;

static int by_falling_weight(const void *left, const void *right) {
    const RankedMove *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : a->move - b->move;
}

static Status describe_ranking(EngineTask *task, Ranking *ranking, Error *err) {
    qsort(ranking->moves, (size_t)ranking->count, sizeof(RankedMove), by_falling_weight);
    double sum = 0;
    for (int i = 0; i < ranking->count; i++) sum += ranking->moves[i].weight;
    json_t *moves = json_array();
    task->answer = json_pack("{so ss so}", "net", json_text(net_of(task)->name), "source",
                             net_of(task)->info.has_policy ? "policy" : "search", "moves", moves);
    for (int i = 0; task->answer && i < MIN(ranking->count, task->top); i++) {
        const RankedMove ranked = ranking->moves[i];
        json_t *move = describe_both(describe_move(game_board(&task->question.game), ranked.move),
                                     json_pack("{sf}", "probability", ranked.weight / sum));
        if (json_array_append_new(moves, move) != 0) return error_no_memory(err);
    }
    return OK;
}

static Status rank_by_policy(void *context, int worker, Error *err) {
    EngineTask *task = context;
    Prediction p;
    int centipawns;
    TRY(service_predict(task->service, worker, &task->question, &p, &centipawns, err));
    Ranking ranking = {.count = p.move_count};
    for (int i = 0; i < p.move_count; i++)
        ranking.moves[i] = (RankedMove){p.moves[i], p.probabilities[i]};
    return describe_ranking(task, &ranking, err);
}

static int line_centipawns(const SearchLine *line) {
    const SearchScore score = line->score;
    if (!score.is_mate) return score.value;
    return (score.value > 0 ? EVAL_MAX_CP : -EVAL_MAX_CP) - score.value * RANKING_SCALE_CP;
}

static void weigh_lines(void *context, const SearchStats *stats, const SearchLine *lines,
                        int count) {
    (void)stats;
    Ranking *ranking = context;
    ranking->count = count;
    for (int i = 0; i < count; i++) {
        const int behind_cp = MAX(line_centipawns(&lines[0]) - line_centipawns(&lines[i]), 0);
        ranking->moves[i] =
            (RankedMove){lines[i].moves[0], expf(-(float)behind_cp / RANKING_SCALE_CP)};
    }
}

static void take_probabilities(void *context, const SearchStats *stats, const SearchLine *lines,
                               int count) {
    (void)stats;
    Ranking *ranking = context;
    ranking->count = count;
    for (int i = 0; i < count; i++)
        ranking->moves[i] = (RankedMove){lines[i].moves[0], lines[i].probability};
}

/* With a rating, the distribution that /move draws from; otherwise a softmax of shallow scores. */
static Status rank_by_search(void *context, int worker, Error *err) {
    EngineTask *task = context;
    task->question.has_kind = true;
    task->question.kind = SEARCH_ALPHABETA;
    task->question.depth = RANKING_DEPTH;
    task->question.time_ms = RANKING_TIME_MS;
    Search *search;
    TRY(service_search(task->service, worker, &task->question, RANKED_LINES, &search, err));
    const SearchLimits limits = limits_of(task, search);
    Ranking ranking = {0};
    const SearchListener listener = {task->question.rating ? take_probabilities : weigh_lines,
                                     &ranking};
    SearchResult result;
    TRY(search_run(search, &task->question.game, &limits, &listener, &result, err));
    return describe_ranking(task, &ranking, err);
}

static Status run_search(EngineTask *task, Request *request, PoolTask work, Error *err) {
    request_watch(request, &task->signals.stop);
    const Status status = pool_run(task->service->search_pool, work, task, err);
    request_watch(request, NULL);
    return status;
}

static Status ask_move(EngineTask *task, Request *request, Error *err) {
    Question *q = &task->question;
    if (q->refuses_search) {
        q->has_kind = true;
        q->kind = net_of(task)->info.has_policy ? SEARCH_POLICY : SEARCH_ALPHABETA;
        q->depth = 1;
    }
    return run_search(task, request, search_position, err);
}

static Status ask_eval(EngineTask *task, Request *request, Error *err) {
    const Game *game = &task->question.game;
    if (!net_of(task)->info.has_value)
        return error_set(err, ERR_UNSUPPORTED, "the net '%s' has no value head",
                         net_of(task)->name);
    if (game_ending(game) != GAME_ONGOING) {
        const SearchLine line = ending_line(game);
        task->answer = describe_verdict(task, &line, &(SearchStats){0});
        return OK;
    }
    if (task->question.wants_search) return run_search(task, request, search_position, err);
    return pool_run(task->service->quick_pool, glance_at_position, task, err);
}

static Status ask_policy(EngineTask *task, Request *request, Error *err) {
    TRY(request_int(request, "top", 1, MAX_MOVES, &task->top, err));
    if (!movegen_has_move(game_board(&task->question.game)))
        return describe_ranking(task, &(Ranking){0}, err);
    if (task->question.rating || !net_of(task)->info.has_policy)
        return run_search(task, request, rank_by_search, err);
    return pool_run(task->service->quick_pool, rank_by_policy, task, err);
}

typedef struct {
    Status (*ask)(EngineTask *task, Request *request, Error *err);
} Topic;

static Status get_answer(void *state, Request *request, Reply *reply, Error *err) {
    Service *service = state;
    const Topic *topic = request_route(request)->detail;
    EngineTask task = {service, .top = DEFAULT_TOP};
    Status status =
        question_read(request, &service->roster, service->options.max_time_ms, &task.question, err);
    if (status == OK) status = topic->ask(&task, request, err);
    game_free(&task.question.game);
    if (status == OK) return reply_json(reply, task.answer, err);
    json_decref(task.answer);
    return status;
}

static Status get_nets(void *state, Request *request, Reply *reply, Error *err) {
    (void)request;
    const Roster *roster = &((Service *)state)->roster;
    json_t *nets = json_array();
    for (int i = 0; i < roster->count; i++) {
        const RosterEntry *entry = &roster->entries[i];
        json_array_append_new(
            nets, json_pack("{so sI sb sb sb}", "name", json_text(entry->name), "parameters",
                            (json_int_t)entry->info.parameters, "policy", entry->info.has_policy,
                            "value", entry->info.has_value, "ratings", entry->info.uses_ratings));
    }
    return reply_json(
        reply, json_pack("{so so}", "default", json_text(roster->entries[0].name), "nets", nets),
        err);
}

static Status get_health(void *state, Request *request, Reply *reply, Error *err) {
    (void)request;
    Service *service = state;
    const PoolLoad load = pool_load(service->search_pool);
    const PoolLimits limits = service->options.searches;
    return reply_json(reply,
                      json_pack("{ss ss s{si si} s{si si sI}}", "status", "ok", "version",
                                PLYKILN_VERSION, "searches", "running", load.running, "waiting",
                                load.waiting, "limits", "searches", limits.workers, "queue",
                                limits.queue, "time", (json_int_t)service->options.max_time_ms),
                      err);
}

const Route engine_routes[] = {
    {"GET", "/move", get_answer, SEARCH_PARAMETERS, .detail = &(const Topic){ask_move}},
    {"GET", "/eval", get_answer, SEARCH_PARAMETERS, .detail = &(const Topic){ask_eval}},
    {"GET", "/policy", get_answer, NET_PARAMETERS " top", .detail = &(const Topic){ask_policy}},
    {"GET", "/nets", get_nets},
    {"GET", "/health", get_health},
    {0},
};
