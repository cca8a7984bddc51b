#include "pgn2bin/select/filter.h"

#include <ctype.h>
#include <string.h>

static const char *const elo_of_names[] = {"both", "either", "white", "black", NULL};

Filter filter_of_options;
#define FIELD(name) (&filter_of_options.name)
const Option filter_options[] = {
    {"min-elo", 0, "N", "Lowest rating to keep; an unknown rating fails any bound",
     OPTION_INT(FIELD(min_elo), 0, 65535), .given = FIELD(has_min_elo)},
    {"max-elo", 0, "N", "Highest rating to keep", OPTION_INT(FIELD(max_elo), 0, 65535),
     .given = FIELD(has_max_elo)},
    {"elo-of", 0, NULL, "Whose rating the bounds apply to (default both)",
     OPTION_CHOICE(FIELD(elo_of), elo_of_names)},
    {"speed", 0, "LIST", "Any of ultrabullet,bullet,blitz,rapid,classical,correspondence",
     OPTION_TEXT(FIELD(speed_list))},
    {"since", 0, "DATE", "First day to keep: 2024, 2024-03 or 2024-03-09",
     OPTION_TEXT(FIELD(since_text))},
    {"until", 0, "DATE", "Last day, month or year to keep", OPTION_TEXT(FIELD(until_text))},
    {"player", 0, "NAME", "Only this player's games, in any letter case; may be repeated",
     OPTION_LIST(FIELD(players))},
    {"own-moves", 0, NULL, "With --player, only the positions in which that player moves",
     OPTION_FLAG(FIELD(own_moves))},
    {"no-bots", 0, NULL, "Leave out games in which a player has the title BOT",
     OPTION_FLAG(FIELD(no_bots))},
    {"require-eval", 0, NULL, "Only games that have evals", OPTION_FLAG(FIELD(require_eval))},
    {"min-plies", 0, "N", "Only games of at least this many plies",
     OPTION_INT(FIELD(min_plies), 0, RECORD_MAX_PLIES)},
    {0},
};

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

Status filter_prepare(Filter *filter, Error *err) {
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
    json_decref(players);
    return all;
}

static bool elo_fits(const Filter *filter, int elo) {
    return elo != ELO_UNKNOWN && elo >= filter->min_elo &&
           (!filter->has_max_elo || elo <= filter->max_elo);
}

static bool ratings_fit(const Filter *filter, const GameInfo *info) {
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

/* The next character of a name, in lower case, or 0. Reads UTF-8's and Latin-1's accented letters
 * alike, and passes over spaces and escapes, which "Carlsen,Magnus" and "Carlsen, Magnus" vary in.
 */
static unsigned next_in_name(TextSpan *name) {
    const unsigned char *c = (const unsigned char *)name->text, *end = c + name->length;
    while (c < end && (*c <= ' ' || *c == '\\')) c++;
    unsigned code = c < end ? *c++ : 0;
    if ((code == 0xc2 || code == 0xc3) && c < end && (*c & 0xc0) == 0x80)
        code = (code & 3) << 6 | (*c++ & 0x3f);
    *name = (TextSpan){(const char *)c, (size_t)(end - c)};
    return code >= 0xc0 && code <= 0xde ? code + 0x20
           : code < 0x80                ? (unsigned)tolower((int)code)
                                        : code;
}

static bool is_chosen_player(const Filter *filter, TextSpan tag) {
    for (size_t i = 0; tag.text && i < filter->players.count; i++) {
        TextSpan wanted = span_of(filter->players.items[i]), found = tag;
        for (unsigned code; (code = next_in_name(&wanted)) == next_in_name(&found);)
            if (code == 0) return true;
    }
    return false;
}

Fate filter_tags(const Filter *filter, const PgnTags *tags, const GameInfo *info) {
    const TextSpan *tag = tags->value;
    if (!ratings_fit(filter, info)) return FATE_ELO;
    if (filter->speeds && !(filter->speeds >> info->speed & 1)) return FATE_SPEED;
    if (!date_fits(filter, info->date)) return FATE_DATE;
    if (filter->players.count > 0 && !is_chosen_player(filter, tag[TAG_WHITE]) &&
        !is_chosen_player(filter, tag[TAG_BLACK]))
        return FATE_PLAYER;
    if (filter->no_bots &&
        (span_is(tag[TAG_WHITE_TITLE], "bot") || span_is(tag[TAG_BLACK_TITLE], "bot")))
        return FATE_BOT;
    return FATE_KEPT;
}

static bool has_eval(const GameRecord *game) {
    for (size_t i = 0; game->streams & STREAM_EVALS && i < record_positions(game); i++)
        if (game->evals[i] != EVAL_NONE) return true;
    return false;
}

Fate filter_game(const Filter *filter, const GameRecord *game) {
    if ((int64_t)game->plies < filter->min_plies) return FATE_TOO_SHORT;
    return filter->require_eval && !has_eval(game) ? FATE_NO_EVAL : FATE_KEPT;
}

void filter_hide_others(const Filter *filter, const PgnTags *tags, GameRecord *game) {
    if (!filter->own_moves) return;
    const bool is_chosen[] = {is_chosen_player(filter, tags->value[TAG_WHITE]),
                              is_chosen_player(filter, tags->value[TAG_BLACK])};
    record_add_streams(game, STREAM_HIDDEN);
    for (size_t i = 0; i < record_positions(game); i++)
        game->hidden[i] = !is_chosen[(game->start.side + i) % 2];
}

unsigned drop_wrong_evals(const PgnTags *tags, GameRecord *game) {
    enum { OPENING_PLIES = 15 };
    if (!(game->streams & STREAM_EVALS)) return 0;
    const uint32_t date = game->info.date;
    const bool all_are_wrong = date >= 20161201 && date <= 20161209;
    if (!all_are_wrong && (date < 20200701 || date > 20200816)) return 0;
    /* Copies of Lichess's games often lose their Site, so only another site vouches for a game. */
    const TextSpan site = span_trim(tags->value[TAG_SITE]);
    if (site.length > 1 && !span_contains(site, "lichess")) return 0;
    unsigned dropped = 0;
    for (size_t i = 0; i < record_positions(game) && (all_are_wrong || i <= OPENING_PLIES); i++) {
        dropped += game->evals[i] != EVAL_NONE;
        game->evals[i] = EVAL_NONE;
    }
    return dropped;
}
