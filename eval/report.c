#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/json.h"
#include "base/version.h"
#include "eval/commands.h"
#include "eval/match_args.h"
#include "eval/report/results.h"
#include "eval/report/settings.h"

EMBED_FILE(style_sheet, "eval/report/report.css");

static const char *output_path;

static const Option options[] = {
    {"out", 'o', "FILE", "The page to write", OPTION_TEXT(&output_path), .required = true},
    {0},
};

typedef struct {
    TrainingRun runs[CHART_MAX_SERIES];
    int run_count;
    json_t *results, *settings; /* By folder. */
    json_t *differences;
} ReportInputs;

static Status add_result(ReportInputs *sources, const char *dir, bool *found, Error *err) {
    Path path;
    json_t *result;
    TRY(path_format(&path, err, "%s/" RESULT_FILE, dir));
    if (!path_exists(path.text)) return OK;
    *found = true;
    TRY(result_read(path.text, &result, err));
    return json_object_set_new_nocheck(sources->results, dir, result) == 0 ? OK
                                                                           : error_no_memory(err);
}

static Status add_run(ReportInputs *sources, const char *dir, bool *found, Error *err) {
    Path metrics;
    TRY(path_format(&metrics, err, "%s/metrics.jsonl", dir));
    if (!path_exists(metrics.text)) return OK;
    *found = true;
    if (json_object_get(sources->settings, dir)) return OK;
    if (sources->run_count == CHART_MAX_SERIES)
        return error_set(err, ERR_LIMIT, "%s: a report holds at most %d runs", dir,
                         CHART_MAX_SERIES);
    TRY(settings_read(dir, sources->settings, err));
    Skips skips = {0};
    TrainingRun *run = &sources->runs[sources->run_count++];
    run->name = json_object_iter_key(json_object_iter_at(sources->settings, dir));
    TRY(training_read(metrics.text, run, &skips, err));
    warn_of_skips(&skips, "lines");
    return OK;
}

/* Takes what is in the folder and in those directly below it, and below each run among them. */
static Status add_tree(ReportInputs *sources, const char *dir, int depth, bool *found, Error *err) {
    bool is_run = false;
    if (depth < 2) TRY(add_run(sources, dir, &is_run, err));
    *found |= is_run;
    TRY(add_result(sources, dir, found, err));
    if (depth > 0 && !is_run) return OK;
    struct dirent **entries;
    const int count = scandir(dir, &entries, NULL, versionsort);
    if (count < 0) return error_errno(err, "cannot read the folder %s", dir);
    Status status = OK;
    for (int i = 0; i < count; i++) {
        Path below;
        if (status == OK) status = path_format(&below, err, "%s/%s", dir, entries[i]->d_name);
        if (status == OK && entries[i]->d_name[0] != '.')
            status = add_tree(sources, below.text, depth + 1, found, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static Status add_folder(ReportInputs *sources, char *dir, Error *err) {
    for (size_t end = strlen(dir); end > 1 && dir[end - 1] == '/';) dir[--end] = '\0';
    bool found = false;
    TRY(add_tree(sources, dir, 0, &found, err));
    return found ? OK
                 : error_set(err, ERR_IO,
                             "%s: has no metrics.jsonl from training, and no " RESULT_FILE
                             " from a match or a tournament",
                             dir);
}

static Status write_page(Buffer *page, const ReportInputs *sources, Error *err) {
    buffer_printf(page,
                  "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                  "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
                  "<meta name=generator content='plykiln-eval " PLYKILN_VERSION "'>\n"
                  "<title>plykiln report</title>\n<style>\n%s</style>\n<h1>plykiln report</h1>\n",
                  style_sheet);
    training_write(page, sources->runs, sources->run_count);
    settings_write(page, sources->settings, sources->differences);
    TRY(results_write_tournaments(page, sources->results, sources->runs, sources->run_count, err));
    TRY(results_write_matches(page, sources->results, err));
    buffer_puts(page, "</html>\n");
    TRY(buffer_status(page, err));
    return file_write_atomic(output_path, page->data, page->size, err);
}

static Status run(Invocation *call, Error *err) {
    TRY(file_refuse_overwrite(output_path, call->force, err));
    ReportInputs sources = {.results = json_object(), .settings = json_object()};
    Buffer page = {0};
    Status status = OK;
    for (int i = 0; i < call->operand_count && status == OK; i++)
        status = add_folder(&sources, call->operands[i], err);
    sources.differences = settings_that_differ(sources.settings);
    if (status == OK) status = write_page(&page, &sources, err);
    if (status == OK && call->json)
        status = json_print_line(stdout,
                                 json_pack("{so si si sO}", "path", json_text(output_path), "runs",
                                           sources.run_count, "results",
                                           (int)json_object_size(sources.results),
                                           "differing_settings", sources.differences),
                                 err);
    for (int i = 0; i < sources.run_count; i++) training_free(&sources.runs[i]);
    json_decref(sources.results);
    json_decref(sources.settings);
    json_decref(sources.differences);
    buffer_free(&page);
    return status;
}

const Command command_report = {
    .name = "report",
    .synopsis = "RUN... -o report.html",
    .summary = "Draw training runs, tournaments and matches on one self-contained page",
    .details =
        "RUN is the --out folder of plykiln-train, match or tournament, or a folder of those.\n"
        "The page also shows which settings differ between the runs.",
    .example = "plykiln-eval report run-a run-b ratings -o report.html",
    .options = options,
    .min_operands = 1,
    .max_operands = CHART_MAX_SERIES,
    .run = run,
};
