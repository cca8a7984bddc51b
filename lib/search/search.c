#include "search/search.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "search/game_clocks.h"
#include "search/method.h"
#include "search/nets.h"

/* What search_prepare builds for one net and one set of options. */
typedef struct {
    const SearchMethod *method;
    void *state;
    Evaluator *evaluator, *own_evaluator;
    Net *human_net; /* Under UCI_LimitStrength, when the main net sees no ratings. */
    double position_cost_s;
} Machinery;

struct Search {
    const Net *net;
    ModelInfo net_info;
    Evaluator *lent_evaluator;
    SearchOptions options;
    char held_tablebases[SEARCH_PATH_SIZE];
    Rng rng;
    GameClocks clocks;
    Machinery machinery;
    SearchJob job;
};

static void release_machinery(Machinery *m) {
    if (m->state) m->method->close(m->state);
    evaluator_close(m->own_evaluator);
    net_free(m->human_net);
    *m = (Machinery){0};
}

static Status describe_net(const Net *net, ModelInfo *info, Error *err) {
    Model *model;
    TRY(model_create(net_config(net), (ModelOptions){0}, &model, err));
    *info = *model_info(model);
    model_free(model);
    return OK;
}

Status search_create(const Net *net, Evaluator *evaluator, Search **out, Error *err) {
    *out = NULL;
    ModelInfo info;
    if (evaluator)
        info = evaluator->info;
    else
        TRY(describe_net(net, &info, err));
    Search *search = calloc(1, sizeof *search);
    if (!search) return error_no_memory(err);
    search->net = net;
    search->net_info = info;
    search->lent_evaluator = evaluator;
    search->options = search_options_default();
    search_new_game(search, 1);
    *out = search;
    return OK;
}

void search_free(Search *search) {
    if (!search) return;
    release_machinery(&search->machinery);
    tablebase_release(search->held_tablebases);
    free(search);
}

static bool needs_new_machinery(const SearchOptions *a, const SearchOptions *b) {
    return a->kind != b->kind || a->device != b->device || a->threads != b->threads ||
           a->hash_mb != b->hash_mb || a->batch_size != b->batch_size ||
           a->limit_strength != b->limit_strength;
}

static bool outdates_results(const SearchOptions *a, const SearchOptions *b) {
    return a->elo != b->elo || a->opponent_elo != b->opponent_elo || a->beam_width != b->beam_width;
}

static void forget_results(Machinery *m) {
    if (m->state) m->method->forget(m->state);
}

static Status hold_tablebases(Search *search, const SearchOptions *options, Error *err) {
    TRY(tablebase_switch(search->held_tablebases, options->syzygy_path, err));
    memcpy(search->held_tablebases, options->syzygy_path, sizeof search->held_tablebases);
    return OK;
}

void search_set_options(Search *search, const SearchOptions *options) {
    if (needs_new_machinery(&search->options, options)) release_machinery(&search->machinery);
    if (outdates_results(&search->options, options)) forget_results(&search->machinery);
    search->options = *options;
}

Status search_set_option(Search *search, const char *name, const char *value, Error *err) {
    SearchOptions options = search->options;
    TRY(search_options_set(&options, name, value, err));
    TRY(hold_tablebases(search, &options, err));
    search_set_options(search, &options);
    return OK;
}

const SearchOptions *search_options(const Search *search) { return &search->options; }

void search_new_game(Search *search, uint64_t seed) {
    search->rng = rng_seeded(seed, 0);
    search->clocks = (GameClocks){0};
    forget_results(&search->machinery);
}

static SearchKind choose_kind(const Search *search) {
    if (search->options.limit_strength) return SEARCH_POLICY;
    if (search->options.kind != SEARCH_AUTO) return (SearchKind)search->options.kind;
    if (!search->net_info.has_value) return SEARCH_POLICY;
    return search->net_info.has_policy ? SEARCH_PUCT : SEARCH_ALPHABETA;
}

static Status choose_net(const Search *search, Machinery *m, const Net **net, Error *err) {
    *net = search->net;
    if (!search->options.limit_strength || search->net_info.uses_ratings) return OK;
    /* A lone evaluator is a remote or encrypted net, and its user expects no other to play. */
    if (!search->net)
        return error_set(err, ERR_UNSUPPORTED, "UCI_LimitStrength needs a net that sees ratings");
    TRY(nets_open(NET_HUMAN, &m->human_net, err));
    *net = m->human_net;
    return OK;
}

static Status check_fit(SearchKind kind, const SearchMethod *method, const ModelInfo *info,
                        Error *err) {
    const bool lacks_policy = method->needs_policy && !info->has_policy;
    if (!lacks_policy && !(method->needs_value && !info->has_value)) return OK;
    return error_set(err, ERR_UNSUPPORTED, "Search=%s needs a net with a %s head; try Search=auto",
                     search_kind_names[kind], lacks_policy ? "policy" : "value");
}

static Status find_evaluator(const Search *search, Machinery *m, MethodSetup *setup, Error *err) {
    const SearchOptions *options = &search->options;
    setup->batch_size = options->batch_size ? options->batch_size : m->method->gpu_batch;
    setup->evaluator = setup->net == search->net ? search->lent_evaluator : NULL;
    if (m->method->gpu_batch == 0) return OK;
    if (!setup->evaluator) {
        TRY(evaluator_open(setup->net, search_options_device(options), setup->batch_size,
                           options->threads, &m->own_evaluator, err));
        setup->evaluator = m->own_evaluator;
    }
    if (!options->batch_size && !setup->evaluator->on_gpu) setup->batch_size = m->method->cpu_batch;
    return OK;
}

static Status build_machinery(const Search *search, Machinery *m, Error *err) {
    static const SearchMethod *const methods[] = {
        [SEARCH_POLICY] = &method_policy,
        [SEARCH_BEAM] = &method_beam,
        [SEARCH_PUCT] = &method_puct,
        [SEARCH_ALPHABETA] = &method_alphabeta,
    };
    const SearchOptions *options = &search->options;
    const SearchKind kind = choose_kind(search);
    const bool is_rated = options->limit_strength && options->kind != SEARCH_POLICY;
    m->method = is_rated ? &method_rated : methods[kind];
    MethodSetup setup = {.options = options, .memory_bytes = (size_t)options->hash_mb * MIB};
    if (setup.memory_bytes > memory_limit_bytes()) return method_no_memory(&setup, err);
    TRY(choose_net(search, m, &setup.net, err));
    TRY(find_evaluator(search, m, &setup, err));
    m->evaluator = setup.evaluator;
    TRY(check_fit(kind, m->method, m->evaluator ? &m->evaluator->info : &search->net_info, err));
    return m->method->open(&setup, &m->state, err);
}

Status search_prepare(Search *search, Error *err) {
    TRY(hold_tablebases(search, &search->options, err));
    if (search->machinery.state) return OK;
    const Status status = build_machinery(search, &search->machinery, err);
    if (status != OK) release_machinery(&search->machinery);
    return status;
}

bool search_is_incremental(const Search *search) {
    const Machinery *m = &search->machinery;
    return m->state && m->method->is_incremental && m->method->is_incremental(m->state);
}

static void list_root_moves(const Board *board, const MoveList *wanted, MoveList *list) {
    movegen_legal(board, list);
    int kept = 0;
    for (int i = 0; wanted && i < list->count; i++)
        if (move_list_find(wanted, list->moves[i]) >= 0) list->moves[kept++] = list->moves[i];
    if (kept > 0) list->count = kept;
}

static void start_positions(SearchJob *job) {
    const SearchOptions *options = job->options;
    const int elo = options->limit_strength ? options->elo : SEARCH_FULL_STRENGTH_ELO;
    positions_start(&job->positions, job->game, elo,
                    options->opponent_elo ? options->opponent_elo : elo);
}

/* A limited engine goes without them: its mistakes are the point. */
static void probe_tablebases(SearchJob *job) {
    job->has_tablebases = job->options->syzygy_path[0] && !job->options->limit_strength;
    if (job->has_tablebases) job->root_verdict = tablebase_filter_root(job->game, &job->root_moves);
    job->stats.tablebase_hits = job->root_verdict != TABLEBASE_UNKNOWN;
}

static void report_ending(SearchJob *job) {
    SearchLine line = {.wdl = {0, 1, 0}};
    if (board_in_check(game_board(job->game))) line_set_mate(&line, false, 0);
    job_report(job, &line, 1);
}

Status search_run(Search *search, const Game *game, const SearchLimits *limits,
                  const SearchListener *listener, SearchResult *result, Error *err) {
    Machinery *m = &search->machinery;
    SearchJob *job = &search->job;
    *result = (SearchResult){0};
    *job = (SearchJob){
        .game = game,
        .options = &search->options,
        .limits = limits,
        .rng = &search->rng,
        .start_s = clock_now_s(),
        .budget = time_budget(limits, search->options.move_overhead_ms),
        .position_cost_s = m->position_cost_s,
        .listener = listener,
        .result = result,
    };
    list_root_moves(game_board(game), limits->root_moves, &job->root_moves);
    if (job->root_moves.count == 0) {
        report_ending(job);
        return OK;
    }
    TRY(search_prepare(search, err));
    job->evaluator = m->evaluator;
    start_positions(job);
    job->positions.clocks = game_clocks_update(&search->clocks, game, limits);
    /* What such a net said under other clocks no longer holds. */
    if (m->evaluator && m->evaluator->info.uses_clocks) forget_results(m);
    probe_tablebases(job);
    const Status status = m->method->run(m->state, job, err);
    /* Halved, so that one stall cannot keep every later batch from being tried. */
    m->position_cost_s = job->position_cost_s / 2;
    if (status != OK) forget_results(m);
    return status;
}
