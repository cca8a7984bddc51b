#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/parse.h"
#include "eval/commands.h"
#include "eval/contest.h"
#include "eval/match_args.h"
#include "eval/standings.h"

static struct {
    bool gauntlet;
    const char *anchor;
    int64_t checkpoints;
} args = {.checkpoints = 8};

static const Option options[] = {
    {"gauntlet", 0, NULL, "The first PLAYER meets the others, who do not meet",
     OPTION_FLAG(&args.gauntlet)},
    {"anchor", 0, "PLAYER=ELO", "Fix a rating, by name or by place from 1 (default: the mean is 0)",
     OPTION_TEXT(&args.anchor)},
    {"checkpoints", 0, "N", "How many to take from a run's folder (default 8)",
     OPTION_INT(&args.checkpoints, 2, RATINGS_MAX_PLAYERS)},
    {0},
};

typedef struct {
    Contest contest;
    Field field;
    int challengers; /* The entrants that the first operand stands for. */
    Standings standings;
    json_t *matches;
} RoundRobin;

static bool is_called(const Field *field, int player, const char *name, size_t length) {
    char place[16];
    snprintf(place, sizeof place, "%d", player + 1);
    const char *const names[] = {place, field->entrants[player]->name,
                                 field->entrants[player]->text};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0) return true;
    return false;
}

static Status read_anchor(const Field *field, RatingFit *fit, Error *err) {
    fit->anchor = NO_ANCHOR;
    if (!args.anchor) return OK;
    const char *equals = strrchr(args.anchor, '=');
    if (!equals || !parse_double(equals + 1, &fit->anchor_elo))
        return error_set(err, ERR_USAGE, "--anchor takes PLAYER=ELO, not '%s'", args.anchor);
    const size_t length = (size_t)(equals - args.anchor);
    for (fit->anchor = 0; fit->anchor < field->count; fit->anchor++)
        if (is_called(field, fit->anchor, args.anchor, length)) return OK;
    return error_set(err, ERR_USAGE, "--anchor: no player is called '%.*s'; the first is '%s'",
                     (int)length, args.anchor, field->entrants[0]->name);
}

static Status enter_players(RoundRobin *t, const Invocation *call, Error *err) {
    for (int i = 0; i < call->operand_count; i++) {
        TRY(field_add(&t->field, call->operands[i], &t->contest.limit, (int)args.checkpoints, err));
        if (i == 0) t->challengers = t->field.count;
    }
    if (t->field.count < 2 || (args.gauntlet && call->operand_count < 2))
        return error_set(err, ERR_USAGE, "there is nobody to play against");
    if (t->contest.match.games < 2)
        return error_set(err, ERR_USAGE, "ratings need at least 2 games a match");
    entrants_name_apart(t->field.entrants, t->field.count);
    t->standings.field = &t->field;
    return read_anchor(&t->field, &t->standings.fit, err);
}

static bool must_meet(const RoundRobin *t, int first, int second) {
    return first < second &&
           (!args.gauntlet || (first < t->challengers && second >= t->challengers));
}

static uint64_t identity_of(const Entrant *entrant) {
    return XXH64(entrant->name, strlen(entrant->name), entrant->fingerprint);
}

static Status play_match(RoundRobin *t, int first, int second, int matches, Error *err) {
    char label[48], journal[48];
    const Pairing pairing = {t->field.entrants[first], t->field.entrants[second], label, journal};
    snprintf(label, sizeof label, "match %zu of %d", t->standings.encounter_count + 1, matches);
    /* Named for who plays, not for their places, so that a larger field reuses the games. */
    snprintf(journal, sizeof journal, "%016" PRIx64 "-%016" PRIx64 ".jsonl",
             identity_of(pairing.first), identity_of(pairing.second));
    MatchResult result;
    json_t *summary;
    TRY(contest_play(&t->contest, &pairing, &result, &summary, err));
    standings_add(&t->standings, first, second, &result);
    json_object_update_new(summary, json_pack("{si si}", "first", first, "second", second));
    if (json_array_append_new(t->matches, summary) != 0) return error_no_memory(err);
    return check_not_interrupted(err);
}

static Status play(RoundRobin *t, const Invocation *call, Error *err) {
    TRY(contest_open(&t->contest, "tournament", call, err));
    TRY(enter_players(t, call, err));
    const int count = t->field.count;
    const int matches =
        args.gauntlet ? t->challengers * (count - t->challengers) : count * (count - 1) / 2;
    for (int second = 0; second < count; second++)
        for (int first = 0; first < count; first++)
            if (must_meet(t, first, second)) TRY(play_match(t, first, second, matches, err));

    const RatingFit *fit = &t->standings.fit;
    TRY(standings_fit(&t->standings, err));
    if (!call->json) TRY(standings_print(&t->standings, err));
    json_t *summary =
        json_pack("{so so sb sb sO}", "players", standings_json(&t->standings), "anchor",
                  fit->anchor == NO_ANCHOR ? json_null() : json_integer(fit->anchor),
                  "assumed_draws", fit->assumed_draws, "void",
                  standings_check_forfeits(&t->standings, NULL) != OK, "matches", t->matches);
    TRY(contest_publish(&t->contest, summary, call->json, err));
    return standings_check_forfeits(&t->standings, err);
}

static Status run(Invocation *call, Error *err) {
    RoundRobin *t = calloc(1, sizeof *t);
    if (!t) return error_no_memory(err);
    t->matches = json_array();
    const Status status = play(t, call, err);
    json_decref(t->matches);
    field_free(&t->field);
    contest_close(&t->contest);
    free(t);
    return status;
}

const Command command_tournament = {
    .name = "tournament",
    .synopsis = "PLAYER... --games N (--nodes N | --movetime MS | --tc 8+0.08)",
    .summary = "Rate several players, or a run's checkpoints, by a round robin or a gauntlet",
    .details = PLAYER_HELP "\nThe folder of a training run stands for its checkpoints.",
    .example = "plykiln-eval tournament run --games 100 --nodes 16 --anchor 1=0 --out run/ratings",
    .options = options,
    .shared_options = contest_options,
    .min_operands = 1,
    .max_operands = RATINGS_MAX_PLAYERS,
    .run = run,
};
