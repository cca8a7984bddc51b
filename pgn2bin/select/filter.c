#include "pgn2bin/select/filter.h"

#include <string.h>

#include "base/rng.h"
#include "chess/pgn_fields.h"
#include "pgn2bin/select/split.h"

const char *const elo_of_names[] = {"both", "either", "white", "black", NULL};

/* The last day that a date with unknown parts could be. */
static uint32_t latest(uint32_t date) {
    return date + (date % 10000 == 0 ? 1231 : date % 100 == 0 ? 31 : 0);
}

static Status parse_bound(const char *option, const char *text, uint32_t *date, Error *err) {
    if (!text) return OK;
    char written[16], given[16] = "";
    *date = pgn_parse_date(span_of(text));
    const size_t length = *date % 10000 == 0 ? 4 : *date % 100 == 0 ? 7 : 10;
    snprintf(written, sizeof written, "%04u-%02u-%02u", *date / 10000 % 10000, *date / 100 % 100,
             *date % 100);
    for (size_t i = 0; i < length && text[i]; i++)
        given[i] = text[i] == '.' || text[i] == '/' ? '-' : text[i];
    if (*date > 0 && strlen(text) == length && strncmp(written, given, length) == 0) return OK;
    return error_set(err, ERR_USAGE, "--%s %s: write a date as 2024, 2024-03 or 2024-03-09", option,
                     text);
}

static Status parse_speeds(const char *list, unsigned *speeds, Error *err) {
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        const TextSpan word = span_trim((TextSpan){at, strcspn(at, ",")});
        Speed speed = SPEED_ULTRABULLET;
        while (speed < SPEED_COUNT && !span_is(word, speed_name(speed))) speed++;
        if (speed == SPEED_COUNT)
            return error_set(err, ERR_USAGE,
                             "--speed: '%.*s' is not ultrabullet, bullet, blitz, rapid, classical "
                             "or correspondence",
                             (int)word.length, word.text);
        *speeds |= 1u << speed;
    }
    return OK;
}

Status filter_prepare(Filter *filter, uint64_t seed, Error *err) {
    filter->seed = rng_mix(~seed); /* Apart from the split's, which has the same keys. */
    for (size_t i = 0; i < filter->players.count; i++)
        filter->player_hashes[i] =
            player_hash(filter->players.items[i], strlen(filter->players.items[i]));
    TRY(parse_speeds(filter->speed_list, &filter->speeds, err));
    TRY(parse_bound("since", filter->since_text, &filter->since, err));
    TRY(parse_bound("until", filter->until_text, &filter->until, err));
    if (filter->has_max_elo && filter->min_elo > filter->max_elo)
        return error_set(err, ERR_USAGE, "--min-elo is above --max-elo");
    if (filter->until && filter->since > latest(filter->until))
        return error_set(err, ERR_USAGE, "--since is after --until");
    if (filter->own_moves && filter->players.count == 0)
        return error_set(err, ERR_USAGE, "--own-moves needs --player");
    return OK;
}

json_t *filter_to_json(const Filter *filter) {
    json_t *all = json_object(), *players = json_array();
    const bool has_bound = filter->has_min_elo || filter->has_max_elo;
    if (filter->has_min_elo) json_object_set_new(all, "min_elo", json_integer(filter->min_elo));
    if (filter->has_max_elo) json_object_set_new(all, "max_elo", json_integer(filter->max_elo));
    if (has_bound) json_object_set_new(all, "elo_of", json_string(elo_of_names[filter->elo_of]));
    if (filter->speed_list) json_object_set_new(all, "speed", json_text(filter->speed_list));
    if (filter->since_text) json_object_set_new(all, "since", json_text(filter->since_text));
    if (filter->until_text) json_object_set_new(all, "until", json_text(filter->until_text));
    for (size_t i = 0; i < filter->players.count; i++)
        json_array_append_new(players, json_text(filter->players.items[i]));
    if (filter->players.count > 0) json_object_set(all, "players", players);
    if (filter->own_moves) json_object_set_new(all, "own_moves", json_true());
    if (filter->no_bots) json_object_set_new(all, "no_bots", json_true());
    if (filter->require_eval) json_object_set_new(all, "require_eval", json_true());
    if (filter->min_plies > 0)
        json_object_set_new(all, "min_plies", json_integer(filter->min_plies));
    if (filter->sample < 1) json_object_set_new(all, "sample", json_real(filter->sample));
    position_filter_describe(&filter->positions, all);
    json_decref(players);
    return all;
}

static bool elo_fits(const Filter *filter, int elo) {
    return elo != ELO_UNKNOWN && elo >= filter->min_elo &&
           (!filter->has_max_elo || elo <= filter->max_elo);
}

bool filter_ratings_fit(const Filter *filter, const GameInfo *info) {
    if (!filter->has_min_elo && !filter->has_max_elo) return true;
    const bool white = elo_fits(filter, info->elo[WHITE]),
               black = elo_fits(filter, info->elo[BLACK]);
    switch (filter->elo_of) {
    case ELO_OF_EITHER: return white || black;
    case ELO_OF_WHITE: return white;
    case ELO_OF_BLACK: return black;
    default: return white && black;
    }
}

/* A date with unknown parts passes only if every day that it could be does. */
static bool date_fits(const Filter *filter, uint32_t date) {
    if (!filter->since && !filter->until) return true;
    const uint32_t earliest = date + (date % 10000 == 0 ? 101 : date % 100 == 0);
    return date > 0 && earliest >= filter->since &&
           (!filter->until || latest(date) <= latest(filter->until));
}

static bool is_chosen(const Filter *filter, uint32_t player) {
    for (size_t i = 0; i < filter->players.count; i++)
        if (player == filter->player_hashes[i] && player != PLAYER_UNKNOWN) return true;
    return false;
}

Fate filter_info(const Filter *filter, const GameInfo *info) {
    if (!filter_ratings_fit(filter, info)) return FATE_ELO;
    if (filter->speeds && !(filter->speeds >> info->speed & 1)) return FATE_SPEED;
    if (!date_fits(filter, info->date)) return FATE_DATE;
    if (filter->players.count > 0 && !is_chosen(filter, info->players[WHITE]) &&
        !is_chosen(filter, info->players[BLACK]))
        return FATE_PLAYER;
    return filter->no_bots && (info->is_bot[WHITE] || info->is_bot[BLACK]) ? FATE_BOT : FATE_KEPT;
}

static void hide_others(const Filter *filter, StoredGame *game, uint8_t *hidden) {
    const bool is_other[] = {!is_chosen(filter, game->info.players[WHITE]),
                             !is_chosen(filter, game->info.players[BLACK])};
    for (size_t i = 0; i < game->positions; i++)
        hidden[i] = (game->hidden && game->hidden[i]) || is_other[(game->start.side + i) % 2];
    game->hidden = hidden;
}

Fate filter_game(const Filter *filter, StoredGame *game, uint64_t hash, uint8_t *hidden) {
    const Fate fate = filter_info(filter, &game->info);
    if (fate != FATE_KEPT) return fate;
    if ((int64_t)game->plies < filter->min_plies) return FATE_TOO_SHORT;
    if (filter->require_eval && stored_game_counts(game).evals == 0) return FATE_NO_EVAL;
    if (filter->sample < 1) {
        Rng rng = rng_seeded(filter->seed, game_key(game, hash));
        if (rng_uniform(&rng) >= filter->sample) return FATE_SAMPLE;
    }
    if (filter->own_moves) hide_others(filter, game, hidden);
    const bool may_hide = game->hidden || position_filter_is_on(&filter->positions);
    return may_hide && position_filter_apply(&filter->positions, game, hidden) == 0
               ? FATE_NO_POSITION
               : FATE_KEPT;
}
