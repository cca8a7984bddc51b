#include <stdlib.h>

#include "base/memory.h"
#include "base/progress.h"
#include "eval/commands.h"
#include "eval/match_args.h"
#include "eval/scoring/examinee.h"
#include "eval/scoring/scorecard_print.h"

enum { MAX_PLAYERS = 64 };

static struct {
    const char *data;
    int split;
    int64_t max_positions, band;
    PositionFilter filter;
} args = {.split = SPLIT_VAL, .band = BAND_WIDTH};

static const Option options[] = {
    {"data", 0, "DIR", "The data set", OPTION_TEXT(&args.data), .required = true},
    {"split", 0, NULL, "Which part of it (default val)", OPTION_CHOICE(&args.split, split_names)},
    {"max-positions", 0, "N", "Score only N, drawn from all over it by --seed",
     OPTION_INT(&args.max_positions, 1, 1e15)},
    POSITION_FILTER_OPTIONS(&args.filter),
    MOVER_ELO_OPTIONS(&args.filter),
    {"band", 0, "W", "Width of the rating bands (default 200)",
     OPTION_INT(&args.band, BAND_MIN_WIDTH, BAND_TOP_RATING)},
    SEARCH_LIMIT_OPTIONS,
    {0},
};

typedef struct {
    TestSet *set;
    Backend *backend;
    PlayOptions play;
    uint64_t seed;
    int count;
    Examinee examinees[MAX_PLAYERS];
    Scorecard cards[MAX_PLAYERS];
    TestChunk chunk;
    Marks *marks; /* The first player's for the chunk, then the current one's. */
    size_t mark_capacity;
    int64_t games;
} Scoring;

static Status open_scoring(Scoring *s, const Invocation *call, Error *err) {
    const TestSetOptions wanted = {
        args.data, NULL, (Split)args.split, args.filter, (uint64_t)args.max_positions, call->seed};
    TRY(test_set_open(&wanted, &s->set, err));
    TRY(backend_open(&(BackendOptions){match_args.device, call->threads}, &s->backend, err));
    while (s->count < call->operand_count) {
        const int n = s->count++;
        TRY(examinee_open(&s->examinees[n], call->operands[n], &match_args.limit, s->backend,
                          call->threads, err));
        s->cards[n].name = s->examinees[n].entrant->name;
        s->cards[n].band_width = (int)args.band;
    }
    s->play = play_options_from_args(call);
    s->seed = call->seed;
    return OK;
}

static Status score_chunk(Scoring *s, Error *err) {
    const TestChunk *chunk = &s->chunk;
    TRY(array_reserve(&s->marks, &s->mark_capacity, 2 * chunk->sample_count, sizeof(Marks), err));
    for (int n = 0; n < s->count; n++) {
        Marks *marks = s->marks + (n > 0 ? chunk->sample_count : 0);
        const Status status = examinee_mark(&s->examinees[n], &s->play, s->seed, chunk, marks, err);
        TRY(check_not_interrupted(err));
        TRY(status);
        for (size_t g = 0, i = 0; g < chunk->game_count; g++)
            for (const size_t end = i + chunk->games[g].count; i < end; i++)
                scorecard_add(&s->cards[n], s->games + (int64_t)g + 1, &chunk->samples[i],
                              &marks[i], &s->marks[i]);
    }
    s->games += (int64_t)chunk->game_count;
    return OK;
}

static Status score_all(Scoring *s, Error *err) {
    Progress progress =
        progress_start("accuracy", "positions", 0, (double)test_set_size(s->set).wanted);
    Status status;
    while ((status = test_set_next(s->set, &s->chunk, err)) == OK && s->chunk.game_count > 0) {
        progress_update(&progress, (double)s->cards->all.positions, NULL);
        if ((status = score_chunk(s, err)) != OK) break;
    }
    progress_finish(&progress);
    return status;
}

static Status run(Invocation *call, Error *err) {
    Scoring *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    Status status = open_scoring(s, call, err);
    if (status == OK) status = score_all(s, err);
    if (status == OK) {
        const Scope scope = {args.data, (Split)args.split, test_set_size(s->set).in_data};
        status = (call->json ? scorecards_print_json : scorecards_print_table)(&scope, s->cards,
                                                                               s->count, err);
    }
    for (int n = 0; n < s->count; n++) examinee_close(&s->examinees[n]);
    backend_close(s->backend);
    test_set_close(s->set);
    test_chunk_free(&s->chunk);
    free(s->marks);
    free(s);
    return status;
}

const Command command_accuracy = {
    .name = "accuracy",
    .synopsis = "PLAYER... --data DIR",
    .summary = "Score nets or engines on the moves and results of a data set",
    .details = PLAYER_HELP
    "\nA net with no options is scored by its outputs. Any other player is asked for its move, at\n"
    "one node unless a limit is given, which gives top-1 alone.\n\n"
    "Errors are 95% intervals over games. Each later player is also compared with the first,\n"
    "position by position, which shows much smaller differences.",
    .example =
        "plykiln-eval accuracy run/best.h5 run/last.h5 --data shards\n"
        "plykiln-eval accuracy human uci:lc0 --data test --split all --skip-plies 10 --band 100",
    .options = options,
    .min_operands = 1,
    .max_operands = MAX_PLAYERS,
    .run = run,
};
