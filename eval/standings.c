#include "eval/standings.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "eval/forfeits.h"
#include "eval/text/table.h"

enum { MAX_CROSSTABLE_PLAYERS = 12 };

void standings_add(Standings *s, int first, int second, const MatchResult *result) {
    const int64_t games = outcomes_total(&result->games);
    const int64_t half_points = result->games.counts[1] + 2 * result->games.counts[2];
    s->against[first][second] = (Tally){games, half_points};
    s->against[second][first] = (Tally){games, 2 * games - half_points};
    s->encounters[s->encounter_count++] = (Encounter){first, second, result->pairs};
    for (int cause = 0; cause < FORFEIT_COUNT; cause++) {
        s->forfeits[first][cause] += result->forfeits[0][cause];
        s->forfeits[second][cause] += result->forfeits[1][cause];
    }
}

Status standings_fit(Standings *s, Error *err) {
    s->fit.player_count = s->field->count;
    return ratings_fit(s->encounters, s->encounter_count, &s->fit, err);
}

static Tally total_of(const Standings *s, int player) {
    Tally total = {0};
    for (int other = 0; other < s->field->count; other++) {
        total.games += s->against[player][other].games;
        total.half_points += s->against[player][other].half_points;
    }
    return total;
}

Status standings_check_forfeits(const Standings *s, Error *err) {
    int64_t all_faults = 0, seats = 0;
    for (int player = 0; player < s->field->count; player++) {
        const Entrant *entrant = s->field->entrants[player];
        const int64_t faults = forfeits_faults(entrant, s->forfeits[player]);
        const int64_t games = total_of(s, player).games;
        TRY(error_prefix(err, forfeits_check(faults, games, "games", err), "%s", entrant->name));
        all_faults += faults;
        seats += games;
    }
    return forfeits_check(all_faults, seats / 2, "games", err);
}

static double score_of(Tally tally) {
    return tally.games ? (double)tally.half_points / (double)(2 * tally.games) : NAN;
}

static void add_row(TextTable *table, const Standings *s, const int *order, int rank, int columns) {
    const int player = order[rank];
    const Rating rating = s->fit.ratings[player];
    const char *remark = player == s->fit.anchor ? " (anchor)"
                         : isnan(rating.err95)   ? " (" NOT_ENOUGH_DATA ")"
                                                 : "";
    table_cell(table, "%d %s", rank + 1, s->field->entrants[player]->name);
    table_cell(table, "%s%s", format_interval(rating.elo, rating.err95, 0).text, remark);
    table_cell(table, "%" PRId64, total_of(s, player).games);
    table_cell(table, "%.1f", 100 * score_of(total_of(s, player)));
    for (int i = 0; i < columns; i++)
        table_cell(table, "%s",
                   format_interval(100 * score_of(s->against[player][order[i]]), NAN, 0).text);
    table_end_row(table);
}

Status standings_print(const Standings *s, Error *err) {
    const int count = s->field->count, columns = count <= MAX_CROSSTABLE_PLAYERS ? count : 0;
    int order[RATINGS_MAX_PLAYERS] = {0};
    ratings_rank(s->fit.ratings, count, order);
    TextTable table = {0};
    table_cell(&table, "player");
    table_cell(&table, "Elo");
    table_cell(&table, "games");
    table_cell(&table, "score %%");
    for (int i = 0; i < columns; i++) table_cell(&table, "v %d", i + 1);
    table_end_row(&table);
    for (int rank = 0; rank < count; rank++) add_row(&table, s, order, rank, columns);
    TRY(table_print(&table, err));
    if (s->fit.assumed_draws)
        puts("Some players won or lost every game against the rest: those gaps may be far wider.");
    for (int player = 0; player < count; player++)
        forfeits_print(s->field->entrants[player], s->forfeits[player]);
    return OK;
}

static json_t *player_json(const Standings *s, int player) {
    const Entrant *entrant = s->field->entrants[player];
    const Tally total = total_of(s, player);
    json_t *object =
        json_pack("{so so so sI so so}", "name", json_text(entrant->name), "elo",
                  json_number_or_null(s->fit.ratings[player].elo), "elo_err95",
                  json_number_or_null(s->fit.ratings[player].err95), "games",
                  (json_int_t)total.games, "score", json_number_or_null(score_of(total)),
                  "forfeits", forfeits_json(s->forfeits[player]));
    if (entrant->step < 0) return object;
    /* The same run under other options is another curve. */
    Buffer run = {0};
    buffer_printf(&run, "%.*s%s", (int)field_run_length(entrant->source), entrant->source,
                  entrant->text + entrant_source_length(entrant->text));
    json_object_update_new(object, json_pack("{so sI}", "run", json_text(run.size ? run.data : "."),
                                             "step", (json_int_t)entrant->step));
    buffer_free(&run);
    return object;
}

json_t *standings_json(const Standings *s) {
    json_t *players = json_array();
    for (int player = 0; player < s->field->count; player++)
        json_array_append_new(players, player_json(s, player));
    return players;
}
