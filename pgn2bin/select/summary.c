#include "pgn2bin/select/summary.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "shard/game.h"

enum { BAR_WIDTH = 40 };

const char *fate_name(Fate fate) {
    static const char *const names[FATE_COUNT] = {
        "kept",      "elo",          "speed",          "date",      "player",   "bot",
        "no_eval",   "too_short",    "no_position",    "sample",    "unnamed",  "across_splits",
        "duplicate", "balance",      "other_line",     "empty",     "variant",  "bad_fen",
        "bad_text",  "illegal_move", "ambiguous_move", "null_move", "unclosed", "too_large",
        "cut_short", "bad_row",      "bad_record"};
    return names[fate];
}

static const struct {
    const char *name, *subject, *cause;
} unread_kinds[UNREAD_KINDS] = {
    [UNREAD_RESULT] = {"result", "the result", ""},
    [UNREAD_EVAL] = {"eval", "the eval", ""},
    [UNREAD_EVAL_UNIT] =
        {"eval_unit", "the eval",
         ", as it could be pawns or centipawns; give --eval-unit pawns or --eval-unit cp"},
    [UNREAD_EVAL_SIDE] =
        {"eval_side", "the eval",
         ", as it could be from either side; give --eval-side white or --eval-side mover"},
    [UNREAD_CLOCK] = {"clock", "the clock", "; write H:MM:SS, or give the game a TimeControl"},
    [UNREAD_MOVE] = {"best_move", "an illegal move in or after", ""},
    [UNREAD_COMMAND] = {"command", "the comment command", ""},
    [UNREAD_RATING] = {"rating", "the rating", ""},
    [UNREAD_COLUMN] = {"column", "the column",
                       "; give --column ROLE=NAME, with the role ignore if it is no label"},
    [UNREAD_OPCODE] = {"opcode", "the operation", ""},
    [UNREAD_ENDING] = {"ending"},
};

void unread_explain(UnreadKind kind, const char *text, Error *message) {
    if (kind == UNREAD_ENDING)
        error_set(message, ERR_FORMAT,
                  "the last game has no closing result, so the file may be cut short");
    else
        error_set(message, ERR_FORMAT, "%s \"%s\" was not read%s", unread_kinds[kind].subject, text,
                  unread_kinds[kind].cause);
}

void summary_count_ratings(Summary *summary, const GameInfo *info) {
    const int band = (info->elo[WHITE] + info->elo[BLACK]) / (2 * RATING_BAND);
    if (info->elo[WHITE] == ELO_UNKNOWN || info->elo[BLACK] == ELO_UNKNOWN)
        summary->unrated++;
    else
        summary->rated[MIN(band, RATING_BANDS - 1)]++;
}

uint64_t summary_games_read(const Summary *summary) {
    uint64_t total = 0;
    for (Fate fate = 0; fate < FATE_COUNT; fate++) total += summary->games[fate];
    return total;
}

static void set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

json_t *summary_to_json(const Summary *summary) {
    json_t *all = json_object(), *skipped = json_object(), *ratings = json_object(),
           *unread = json_object();
    for (UnreadKind kind = 0; kind < UNREAD_KINDS; kind++)
        if (summary->unread[kind] > 0)
            set_count(unread, unread_kinds[kind].name, summary->unread[kind]);
    for (Fate fate = FATE_KEPT + 1; fate < FATE_COUNT; fate++)
        if (summary->games[fate] > 0) set_count(skipped, fate_name(fate), summary->games[fate]);
    for (int band = 0; band < RATING_BANDS; band++) {
        char name[16];
        snprintf(name, sizeof name, "%d", band * RATING_BAND);
        if (summary->rated[band] > 0) set_count(ratings, name, summary->rated[band]);
    }
    if (summary->unrated > 0) set_count(ratings, "unknown", summary->unrated);
    set_count(all, "games_read", summary_games_read(summary));
    set_count(all, "games_kept", summary->games[FATE_KEPT]);
    set_count(all, "positions", summary->train.positions + summary->val.positions);
    set_count(all, "evals", summary->train.evals + summary->val.evals);
    set_count(all, "results", summary->train.results + summary->val.results);
    set_count(all, "best_moves", summary->train.best_moves + summary->val.best_moves);
    set_count(all, "visits", summary->train.visits + summary->val.visits);
    json_object_set_new(all, "skipped", skipped);
    json_object_set_new(all, "unread", unread);
    set_count(all, "bytes_out", summary->bytes_out);
    set_count(all, "val_games", summary->val.games);
    set_count(all, "val_positions", summary->val.positions);
    set_count(all, "evals_dropped", summary->evals_dropped);
    set_count(all, "results_dropped", summary->results_dropped);
    set_count(all, "results_corrected", summary->results_corrected);
    json_object_set_new(all, "ratings", ratings);
    return all;
}

static void print_count(FILE *stream, const char *name, uint64_t count) {
    fprintf(stream, "%-20s %12" PRIu64 "\n", name, count);
}

static void print_histogram(const Summary *summary, FILE *stream) {
    uint64_t most = 0;
    for (int band = 0; band < RATING_BANDS; band++) most = MAX(most, summary->rated[band]);
    if (most == 0) return;
    fputs("\nGames by mean rating\n", stream);
    for (int band = 0; band < RATING_BANDS; band++) {
        const uint64_t count = summary->rated[band];
        if (count == 0) continue;
        char name[24];
        snprintf(name, sizeof name, band + 1 < RATING_BANDS ? "%d-%d" : "%d+", band * RATING_BAND,
                 (band + 1) * RATING_BAND - 1);
        fprintf(stream, "  %-18s %12" PRIu64 " ", name, count);
        for (uint64_t i = 0; i < DIV_UP(count * BAR_WIDTH, most); i++) fputc('#', stream);
        fputc('\n', stream);
    }
    if (summary->unrated > 0) print_count(stream, "  unknown", summary->unrated);
}

static void print_labels(const Summary *summary, FILE *stream) {
    DatasetCounts all = summary->train;
    dataset_counts_add(&all, summary->val);
    print_count(stream, "Positions", all.positions);
    print_count(stream, "  with a result", all.results);
    print_count(stream, "  with an eval", all.evals);
    print_count(stream, "  with a best move", all.best_moves);
    if (all.visits > 0) print_count(stream, "  with visits", all.visits);
    if (summary->evals_dropped > 0)
        print_count(stream, "Wrong evals dropped", summary->evals_dropped);
    if (summary->results_dropped > 0)
        print_count(stream, "Results dropped", summary->results_dropped);
    if (summary->results_corrected > 0)
        print_count(stream, "Results corrected", summary->results_corrected);
    uint64_t unread = 0;
    for (UnreadKind kind = 0; kind < UNREAD_KINDS; kind++) unread += summary->unread[kind];
    if (unread > 0) print_count(stream, "Labels not read", unread);
    for (UnreadKind kind = 0; kind < UNREAD_KINDS; kind++)
        if (summary->unread[kind] > 0)
            fprintf(stream, "  %-18s %12" PRIu64 "\n", unread_kinds[kind].name,
                    summary->unread[kind]);
}

Status summary_print(const Summary *summary, FILE *stream, bool as_json, Error *err) {
    if (as_json) return json_print_line(stream, summary_to_json(summary), err);
    const uint64_t games_read = summary_games_read(summary);
    print_count(stream, "Games read", games_read);
    print_count(stream, "Games kept", summary->games[FATE_KEPT]);
    print_count(stream, "  for validation", summary->val.games);
    print_count(stream, "Games skipped", games_read - summary->games[FATE_KEPT]);
    for (Fate fate = FATE_KEPT + 1; fate < FATE_COUNT; fate++)
        if (summary->games[fate] > 0)
            fprintf(stream, "  %-18s %12" PRIu64 "\n", fate_name(fate), summary->games[fate]);
    print_labels(summary, stream);
    print_count(stream, "Bytes written", summary->bytes_out);
    print_histogram(summary, stream);
    return OK;
}

Status summary_nothing_kept(const Summary *summary, Error *err) {
    if (summary_games_read(summary) == 0) return error_set(err, ERR_FORMAT, "no input holds games");
    Buffer reasons = {0};
    for (Fate fate = FATE_KEPT + 1; fate < FATE_COUNT; fate++)
        if (summary->games[fate] > 0)
            buffer_printf(&reasons, "%s%s %" PRIu64, reasons.size ? ", " : "", fate_name(fate),
                          summary->games[fate]);
    error_set(err, ERR_FORMAT, "no game was kept of %" PRIu64 " read (skipped: %s)%s",
              summary_games_read(summary), buffer_text(&reasons),
              summary->games[FATE_ELO] > 0 ? "; an unknown rating fails any Elo bound" : "");
    buffer_free(&reasons);
    return ERR_FORMAT;
}
