#include "match/puzzles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/progress.h"
#include "eval/commands.h"
#include "eval/field.h"
#include "eval/forfeits.h"
#include "eval/match_args.h"
#include "eval/text/bands.h"
#include "eval/text/table.h"
#include "match/stats.h"

enum { DEFAULT_NODES = 100, MAX_THEMES = 256 };

static struct {
    int64_t max_puzzles;
    bool list_failed;
} args;

static const Option options[] = {
    SEARCH_LIMIT_OPTIONS,
    {"max-puzzles", 0, "N", "Take only the first N",
     OPTION_INT(&args.max_puzzles, 1, PUZZLE_MAX_COUNT)},
    {"list-failed", 0, NULL, "Name the puzzles that were not solved",
     OPTION_FLAG(&args.list_failed)},
    ALLOW_FORFEITS_OPTION,
    {0},
};

typedef struct {
    char name[48];
    int64_t solved, total;
} PuzzleGroup;

typedef struct {
    PuzzleGroup all, bands[BAND_COUNT], themes[MAX_THEMES];
    size_t theme_count;
} Breakdown;

static void group_add(PuzzleGroup *group, bool solved) {
    group->solved += solved;
    group->total++;
}

static void add_themes(Breakdown *b, const char *themes, bool solved) {
    while (*(themes += strspn(themes, " ,\t\n"))) {
        const int length = (int)strcspn(themes, " ,\t\n");
        PuzzleGroup fresh = {0};
        snprintf(fresh.name, sizeof fresh.name, "%.*s", length, themes);
        themes += length;
        size_t i = 0;
        while (i < b->theme_count && strcmp(b->themes[i].name, fresh.name) != 0) i++;
        if (i == MAX_THEMES) continue;
        if (i == b->theme_count) b->themes[b->theme_count++] = fresh;
        group_add(&b->themes[i], solved);
    }
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const PuzzleGroup *)a)->name, ((const PuzzleGroup *)b)->name);
}

static void break_down(const PuzzleTest *test, Breakdown *b) {
    *b = (Breakdown){.all.name = "all"};
    for (int band = 0; band < BAND_COUNT; band++)
        snprintf(b->bands[band].name, sizeof b->bands[band].name, "%s",
                 band_name(band, BAND_WIDTH).text);
    for (size_t i = 0; i < test->set->count; i++) {
        if (test->marks[i] == PUZZLE_UNTRIED) continue;
        const Puzzle *puzzle = &test->set->puzzles[i];
        const bool solved = test->marks[i] == PUZZLE_SOLVED;
        group_add(&b->all, solved);
        group_add(&b->bands[band_of(puzzle->rating, BAND_WIDTH)], solved);
        add_themes(b, test->set->text.data + puzzle->themes, solved);
    }
    PuzzleGroup *unrated = &b->bands[band_of(0, BAND_WIDTH)];
    if (unrated->total == b->all.total) unrated->total = 0; /* A suite. */
    qsort(b->themes, b->theme_count, sizeof(PuzzleGroup), by_name);
}

/* An end of Wilson's 95% interval, which stays honest at 0 and 100%. `sign` picks the end. */
static double share_bound(const PuzzleGroup *group, int sign) {
    const double n = (double)group->total, k = (double)group->solved, z2 = Z_95 * Z_95;
    return fmin(fmax((k + z2 / 2 + sign * Z_95 * sqrt(k * (n - k) / n + z2 / 4)) / (n + z2), 0), 1);
}

static void add_rows(TextTable *table, const char *indent, const PuzzleGroup *groups,
                     size_t count) {
    for (const PuzzleGroup *g = groups; g < groups + count; g++) {
        if (g->total == 0) continue;
        table_cell(table, "%s%s", indent, g->name);
        table_cell(table, "%" PRId64, g->solved);
        table_cell(table, "%" PRId64, g->total);
        table_cell(table, "%.1f", 100 * (double)g->solved / (double)g->total);
        table_cell(table, "%.1f to %.1f", 100 * share_bound(g, -1), 100 * share_bound(g, 1));
        table_end_row(table);
    }
}

static const char *failed_id(const PuzzleTest *test, size_t index) {
    const bool listed = args.list_failed && test->marks[index] == PUZZLE_FAILED;
    return listed ? test->set->text.data + test->set->puzzles[index].id : NULL;
}

static Status print_table(const PuzzleTest *test, const PuzzleScore *score, const Breakdown *b,
                          Error *err) {
    TextTable table = {0};
    table_row(&table,
              (const char *const[]){"puzzles", "solved", "total", "%", "95% interval", NULL});
    add_rows(&table, "", &b->all, 1);
    add_rows(&table, "  ", b->bands, BAND_COUNT);
    add_rows(&table, "  ", b->themes, b->theme_count);
    TRY(table_print(&table, err));
    forfeits_print(test->entrant, score->forfeits);
    for (size_t i = 0; i < test->set->count; i++)
        if (failed_id(test, i)) printf("Failed    %s\n", failed_id(test, i));
    return OK;
}

static json_t *group_json(const PuzzleGroup *g) {
    return json_pack("{sI sI s[ff]}", "solved", (json_int_t)g->solved, "total",
                     (json_int_t)g->total, "interval95", g->total ? share_bound(g, -1) : 0,
                     g->total ? share_bound(g, 1) : 1);
}

static json_t *groups_json(const PuzzleGroup *groups, size_t count) {
    json_t *object = json_object();
    for (const PuzzleGroup *g = groups; g < groups + count; g++) {
        json_t *name = json_text(g->name);
        if (g->total) json_object_set_new(object, json_string_value(name), group_json(g));
        json_decref(name);
    }
    return object;
}

static Status print_json(const PuzzleTest *test, const PuzzleScore *score, const Breakdown *b,
                         Error *err) {
    json_t *failed = args.list_failed ? json_array() : NULL, *object = group_json(&b->all);
    for (size_t i = 0; i < test->set->count; i++)
        if (failed_id(test, i)) json_array_append_new(failed, json_text(failed_id(test, i)));
    json_object_update_new(
        object,
        json_pack("{so ss sI so so so so*}", "player", json_text(test->entrant->name), "limit",
                  limit_describe(&test->entrant->limit).text, "skipped",
                  (json_int_t)test->set->skips.count, "forfeits", forfeits_json(score->forfeits),
                  "by_rating", groups_json(b->bands, BAND_COUNT), "by_theme",
                  groups_json(b->themes, b->theme_count), "failed", failed));
    return json_print_line(stdout, object, err);
}

static void on_progress(void *context, const PuzzleScore *so_far) {
    char detail[32];
    snprintf(detail, sizeof detail, "%" PRId64 " solved", so_far->solved);
    progress_update(context, (double)so_far->total, detail);
}

static Status solve(const Entrant *entrant, const PuzzleSet *set, const Invocation *call,
                    Error *err) {
    warn_of_skips(&set->skips, "puzzles");
    Progress progress = progress_start("puzzles", "puzzles", 0, (double)set->count);
    const PuzzleTest test = {
        entrant,     set,      call->seed, play_options_from_args(call), calloc(set->count, 1),
        on_progress, &progress};
    if (!test.marks) return error_no_memory(err);
    PuzzleScore score;
    Status status = puzzles_solve(&test, &score, err);
    progress_finish(&progress);
    if (status == OK) {
        Breakdown breakdown;
        break_down(&test, &breakdown);
        status = (call->json ? print_json : print_table)(&test, &score, &breakdown, err);
    }
    free(test.marks);
    TRY(status);
    TRY(check_not_interrupted(err));
    return forfeits_check(forfeits_faults(entrant, score.forfeits), score.total, "puzzles", err);
}

static Status run(Invocation *call, Error *err) {
    const Limit limit =
        limit_is_set(&match_args.limit) ? match_args.limit : (Limit){.nodes = DEFAULT_NODES};
    Entrant *entrant;
    PuzzleSet set;
    TRY(field_open_entrant(call->operands[0], &limit, &entrant, err));
    Status status = puzzle_set_read(call->operands[1], (size_t)args.max_puzzles, &set, err);
    if (status == OK) status = solve(entrant, &set, call, err);
    puzzle_set_free(&set);
    entrant_close(entrant);
    return status;
}

const Command command_puzzles = {
    .name = "puzzles",
    .synopsis = "PLAYER FILE [--nodes N | --movetime MS]",
    .summary = "Solve Lichess puzzles (CSV) or a test suite (EPD with bm or am)",
    .details = PLAYER_HELP
    "\n\nA puzzle is solved only if its whole line is found. The default limit is 100 nodes.",
    .example =
        "plykiln-eval puzzles run/best.h5 lichess_db_puzzle.csv.zst --max-puzzles 5000 --nodes 1\n"
        "plykiln-eval puzzles uci:stockfish wac.epd --movetime 100 --list-failed",
    .options = options,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
