#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/stop_signals.h"
#include "engine/commands.h"
#include "engine/core/player.h"
#include "engine/selfplay/opening.h"
#include "engine/selfplay/player.h"
#include "engine/selfplay/run.h"

#define USUAL_DRAW "40,8,10"
#define USUAL_RESIGN "4,1500"

static struct {
    const char *out, *engine, *book, *draw, *resign;
    int64_t games, random_plies, sampled_plies, max_plies;
    Limit limit;
    double val_fraction;
    bool chess960, plays_out;
} flags = {
    .random_plies = RANDOM_PLIES_AUTO, .sampled_plies = 30, .max_plies = 400, .val_fraction = 0.01};

/* What the command has open. */
typedef struct {
    SelfplayPlayer player;
    Book *book;
    SelfplayPlan plan;
    json_t *settings;
    SelfplayJournal journal;
    SelfplayOutput output;
    int64_t resumed, spoilt;
    bool is_done;
} Selfplay;

static Status read_rules(Selfplay *s, uint64_t seed, Error *err) {
    if (flags.plays_out && (flags.draw || flags.resign))
        return error_set(err, ERR_USAGE, "--play-out cannot go with --draw or --resign");
    TRY(opening_book(flags.book, flags.chess960, seed, &s->book, err));
    const bool is_auto = flags.random_plies == RANDOM_PLIES_AUTO;
    s->plan.rules = (SelfplayRules){
        .book = s->book,
        .chess960 = flags.chess960 || (s->book && book_is_chess960(s->book)),
        .random_plies = is_auto && !flags.book ? OPENING_RANDOM_PLIES : (int)flags.random_plies,
        .sampled_plies = (int)flags.sampled_plies,
        .max_plies = (int)flags.max_plies,
        .seed = seed,
    };
    const bool as_usual = s->player.is_strong && !flags.plays_out;
    return adjudication_parse(flags.draw || !as_usual ? flags.draw : USUAL_DRAW,
                              flags.resign || !as_usual ? flags.resign : USUAL_RESIGN,
                              &s->plan.rules.adjudication, err);
}

static json_t *json_hash(uint64_t hash) { return json_sprintf("%016" PRIx64, hash); }

/* All that decides a numbered game. A refusal to resume names the key that differs. */
static json_t *describe_settings(const Selfplay *s) {
    const SelfplayRules *r = &s->plan.rules;
    const Adjudication *a = &r->adjudication;
    return json_pack(
        "{s:o, s:s, s:o, s:o, s:b, s:i, s:i, s:i, s:[IIIII]}", "player or option",
        json_hash(s->player.fingerprint), "limit", limit_describe(&s->player.entrant.limit).text,
        "seed", json_sprintf("%" PRIu64, r->seed), "book",
        json_hash(r->book ? book_fingerprint(r->book) : 0), "chess960", r->chess960, "random-plies",
        r->random_plies, "sampled-plies", r->sampled_plies, "max-plies", r->max_plies,
        "adjudication", (json_int_t)a->draw_from, (json_int_t)a->draw_moves, (json_int_t)a->draw_cp,
        (json_int_t)a->resign_moves, (json_int_t)a->resign_cp);
}

static Status open_output(Selfplay *s, Error *err) {
    const OutputOptions options = {flags.out, s->player.entrant.name, flags.val_fraction,
                                   s->settings};
    json_object_set_new(s->settings, "command", json_string("selfplay"));
    return output_open(&s->output, options, err);
}

static Status play_into_stream(Selfplay *s, Error *err) {
    TRY(open_output(s, err));
    s->plan.stream = &s->output;
    TRY(selfplay_run(&s->plan, &s->spoilt, err));
    return output_commit(&s->output, err);
}

static Status publish(Selfplay *s, Error *err) {
    selfplay_journal_sort(&s->journal);
    TRY(open_output(s, err));
    for (size_t i = 0; i < s->journal.count; i++) {
        StoredGame game;
        TRY(selfplay_journal_read(&s->journal, i, &game, err));
        TRY(output_add(&s->output, &game, err));
    }
    return output_commit(&s->output, err);
}

static Status play_into_journal(Selfplay *s, bool force, Error *err) {
    Path path;
    TRY(selfplay_journal_path(flags.out, &path, err));
    /* This also makes the folders above a data set, which the journal goes in. */
    TRY(output_check(flags.out, force || path_exists(path.text), err));
    TRY(selfplay_journal_open(&s->journal, &path, s->settings, force, err));
    s->resumed = (int64_t)s->journal.count;
    /* An interrupted run has put its games so far in the output. */
    TRY(output_check(flags.out, force || s->resumed > 0, err));
    if (s->resumed > 0)
        log_info("Resuming with the %" PRId64 " games of %s", s->resumed, path.text);
    s->plan.journal = &s->journal;
    const Status status = selfplay_run(&s->plan, &s->spoilt, err);
    if (s->journal.count == 0) return status;
    s->is_done = status == OK && !s->plan.signals->stop;
    if (!s->is_done)
        log_info("%zu games are kept in %s; the same command resumes", s->journal.count, path.text);
    return status == OK ? publish(s, err) : status;
}

static Status print_summary(const Selfplay *s, bool as_json, Error *err) {
    FILE *stream = strcmp(flags.out, "-") == 0 ? stderr : stdout;
    const int64_t *outcomes = s->output.outcomes;
    const json_int_t games = s->output.games, positions = s->output.positions;
    const json_int_t white = outcomes[OUTCOME_WHITE_WINS], draws = outcomes[OUTCOME_DRAW];
    const json_int_t black = outcomes[OUTCOME_BLACK_WINS], unfinished = outcomes[OUTCOME_UNKNOWN];
    if (as_json)
        return json_print_line(stream,
                               json_pack("{sIsIsIsIsIsIsIsI}", "games", games, "positions",
                                         positions, "white_wins", white, "draws", draws,
                                         "black_wins", black, "unfinished", unfinished, "resumed",
                                         (json_int_t)s->resumed, "spoilt", (json_int_t)s->spoilt),
                               err);
    fprintf(stream,
            "%lld games, %lld positions: White won %lld, Black %lld, %lld drawn, %lld cut off\n",
            games, positions, white, black, draws, unfinished);
    return OK;
}

static Status play(Selfplay *s, const Invocation *call, Error *err) {
    static SearchSignals signals;
    TRY(selfplay_player_open(&s->player, flags.engine, flags.limit, err));
    s->plan = (SelfplayPlan){&s->player.entrant, .games = flags.games, .threads = call->threads,
                             .signals = &signals};
    TRY(read_rules(s, call->seed, err));
    if (!(s->settings = describe_settings(s))) return error_no_memory(err);
    stop_signals_catch(&signals.stop);
    TRY(output_is_stream(flags.out) ? play_into_stream(s, err)
                                    : play_into_journal(s, call->force, err));
    return print_summary(s, call->json, err);
}

static Status run_selfplay(Invocation *call, Error *err) {
    Selfplay s = {0};
    const Status status = play(&s, call, err);
    output_close(&s.output);
    selfplay_journal_close(&s.journal, status == OK && s.is_done);
    json_decref(s.settings);
    book_free(s.book);
    selfplay_player_close(&s.player);
    if (status == OK) stop_signal_obey(0);
    return status;
}

static const Option options[] = {
    {"games", 0, "N", "Games to play", OPTION_INT(&flags.games, 1, 1e12), .required = true},
    {"out", 'o', "FILE", "A .pgn file, or a folder for a data set", OPTION_TEXT(&flags.out),
     .required = true},
    {"engine", 0, "CMD", "A UCI engine to play in place of a net; --option sets its options",
     OPTION_TEXT(&flags.engine)},
    {"nodes", 0, "N", "Nodes for each move (default 5000 with an NNUE or an engine, else 200)",
     OPTION_INT(&flags.limit.nodes, 1, LIMIT_MAX_NODES)},
    {"depth", 0, "N", "Depth for each move", OPTION_INT(&flags.limit.depth, 1, 100)},
    {"book", 0, "FILE", "Openings, in EPD or PGN", OPTION_TEXT(&flags.book)},
    {"chess960", 0, NULL, "Play Chess960", OPTION_FLAG(&flags.chess960)},
    {"random-plies", 0, "N",
     "Random moves before the recorded game (default 8; none while a book lasts)",
     OPTION_INT(&flags.random_plies, 0, 100)},
    {"sampled-plies", 0, "N", "Recorded moves that puct and policy sample (default 30)",
     OPTION_INT(&flags.sampled_plies, 0, RECORD_MAX_PLIES)},
    {"max-plies", 0, "N", "Cut a game off here, with no result (default 400)",
     OPTION_INT(&flags.max_plies, 1, RECORD_MAX_PLIES)},
    ADJUDICATION_OPTIONS(&flags.draw, &flags.resign),
    {"play-out", 0, NULL, "Adjudicate no game", OPTION_FLAG(&flags.plays_out)},
    {"val-fraction", 0, "F", "Share of a data set's games kept for validation (default 0.01)",
     OPTION_REAL(&flags.val_fraction, 0, 1)},
    {0},
};

const Command command_selfplay = {
    .name = "selfplay",
    .synopsis = "--games N -o GAMES.pgn|DIR",
    .summary = "Play a net or any UCI engine against itself, and write games to train on",
    .details =
        "Each position carries its eval and, under puct, the visit counts. --threads games run\n"
        "at once; each depends only on --seed and its number. Ctrl-C writes the games so far,\n"
        "and the same command resumes. An NNUE's or an engine's games are adjudicated with\n"
        "--draw " USUAL_DRAW " and --resign " USUAL_RESIGN " by default.\n"
        "A net's options start from Temperature=1, RootNoise=0.25 and Hash=16.",
    .example = "plykiln-engine selfplay --net net.safetensors --games 100 -o games.pgn\n"
               "plykiln-engine selfplay --engine stockfish --nodes 5000 --games 100 -o shards",
    .options = options,
    .shared_options = player_flags,
    .run = run_selfplay,
};
