#include "engine/uci/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "base/version.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "engine/core/player.h"
#include "engine/uci/search_thread.h"
#include "engine/uci/words.h"
#include "model/nnue.h"

enum { MAX_PERFT_DEPTH = 12, MAX_POSTPONED_BYTES = 1 << 20 };

struct UciSession {
    EnginePlayer player;
    Game game;
    bool position_refused; /* The GUI's board is then not ours, and any move might be illegal. */
    Error net_failure;     /* Why EvalFile did not load, or "". No other net may play for it. */
    SearchThread *searcher;
    Buffer postponed; /* Commands that wait for the search to end, one a line. */
    UciStyle style;
    bool may_ponder; /* The GUI's to act on: it sends `go ponder` or does not. */
    uint64_t seed;
    char *first_net; /* What an empty EvalFile goes back to. */
    const UciRemote *remote;
};

static Status open_player(UciSession *s, const SearchOptions *options, Error *err) {
    if (!s->remote) return player_open(&s->player, s->first_net, options, err);
    TRY(search_create(NULL, s->remote->evaluator, &s->player.search, err));
    search_set_options(s->player.search, options);
    return OK;
}

static Status create(const char *net_name, const UciRemote *remote, const SearchOptions *options,
                     uint64_t seed, UciSession **out, Error *err) {
    *out = NULL;
    UciSession *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    s->seed = seed;
    s->remote = remote;
    s->first_net = strdup(net_name);
    Status status = s->first_net ? game_reset(&s->game, NULL, err) : error_no_memory(err);
    if (status == OK) status = open_player(s, options, err);
    if (status == OK) status = search_thread_create(&s->searcher, err);
    if (status != OK) {
        uci_session_free(s);
        return status;
    }
    search_new_game(s->player.search, seed);
    *out = s;
    return OK;
}

Status uci_session_create(const char *net_name, const SearchOptions *options, uint64_t seed,
                          UciSession **out, Error *err) {
    return create(net_name, NULL, options, seed, out, err);
}

Status uci_session_create_remote(const UciRemote *remote, const SearchOptions *options,
                                 uint64_t seed, UciSession **out, Error *err) {
    return create("", remote, options, seed, out, err);
}

void uci_session_free(UciSession *s) {
    if (!s) return;
    search_thread_free(s->searcher);
    player_close(&s->player);
    game_free(&s->game);
    buffer_free(&s->postponed);
    free(s->first_net);
    free(s);
}

static void say_option(const SearchOptionSpec *spec) {
    static const char *const types[] = {
        [SEARCH_OPTION_CHECK] = "check", [SEARCH_OPTION_SPIN] = "spin",
        [SEARCH_OPTION_COMBO] = "combo", [SEARCH_OPTION_REAL] = "string",
        [SEARCH_OPTION_PATH] = "string",
    };
    Buffer range = {0};
    if (spec->type == SEARCH_OPTION_SPIN)
        buffer_printf(&range, " min %d max %d", spec->min, spec->max);
    for (int i = 0; spec->choices && spec->choices[i]; i++)
        buffer_printf(&range, " var %s", spec->choices[i]);
    uci_say("option name %s type %s default %s%s", spec->name, types[spec->type],
            spec->default_value, buffer_text(&range));
    buffer_free(&range);
}

static Status on_uci(UciSession *s, char *arguments, Error *err) {
    (void)s, (void)arguments, (void)err;
    uci_say("id name plykiln " PLYKILN_VERSION "\nid author the plykiln developers");
    uci_say("option name EvalFile type string default <empty>");
    for (const SearchOptionSpec *spec = search_option_specs; spec->name; spec++) say_option(spec);
    uci_say("option name Ponder type check default false\n"
            "option name UCI_ShowWDL type check default false\n"
            "option name UCI_Chess960 type check default false\n"
            "uciok");
    return OK;
}

static Status require_net(const UciSession *s, Error *err) {
    if (!*s->net_failure.message) return OK;
    return error_set(err, ERR_USAGE, "EvalFile was refused, so set another: %s",
                     s->net_failure.message);
}

static Status prepare(UciSession *s, Error *err) {
    TRY(require_net(s, err));
    if (s->remote) TRY(s->remote->prepare(s->remote->evaluator, err));
    return search_prepare(s->player.search, err);
}

static Status on_isready(UciSession *s, char *arguments, Error *err) {
    (void)arguments;
    const bool is_idle = search_thread_state(s->searcher) == SEARCH_THREAD_IDLE;
    if (is_idle && prepare(s, err) != OK) uci_note("error: %s", err->message);
    uci_say("readyok");
    return OK;
}

static Status load_net(UciSession *s, const char *name, Error *err) {
    if (!*name || strcmp(name, "<empty>") == 0) name = s->first_net;
    if (s->remote) return *name ? error_set(err, ERR_USAGE, "the server chooses the net") : OK;
    EnginePlayer player;
    TRY(player_open(&player, name, search_options(s->player.search), err));
    player_close(&s->player);
    s->player = player;
    if (net_nnue_warning(player.net)) uci_note("warning: %s", net_nnue_warning(player.net));
    search_new_game(s->player.search, s->seed);
    return OK;
}

static Status set_eval_file(UciSession *s, const char *name, Error *err) {
    const Status status = load_net(s, name, err);
    s->net_failure = status == OK ? (Error){0} : *err;
    return status;
}

static Status set_switch(bool *on, const char *name, const char *value, Error *err) {
    if (parse_bool(value, on)) return OK;
    return error_set(err, ERR_USAGE, "%s takes true or false, not '%s'", name, value);
}

static Status on_setoption(UciSession *s, char *arguments, Error *err) {
    if (!words_take(&arguments, "name"))
        return error_set(err, ERR_USAGE, "expected 'setoption name NAME value VALUE'");
    char *name = words_until(&arguments, "value");
    const char *value = words_until(&arguments, NULL);
    words_single_space(name);
    if (strcasecmp(name, "EvalFile") == 0) return set_eval_file(s, value, err);
    if (strcasecmp(name, "Ponder") == 0) return set_switch(&s->may_ponder, name, value, err);
    if (strcasecmp(name, "UCI_ShowWDL") == 0)
        return set_switch(&s->style.show_wdl, name, value, err);
    if (strcasecmp(name, "UCI_Chess960") == 0)
        return set_switch(&s->style.chess960, name, value, err);
    return search_set_option(s->player.search, name, value, err);
}

static Status on_ucinewgame(UciSession *s, char *arguments, Error *err) {
    (void)arguments;
    if (s->remote) s->remote->new_game(s->remote->evaluator);
    search_new_game(s->player.search, ++s->seed);
    s->position_refused = false;
    return game_reset(&s->game, NULL, err);
}

static Status read_position(UciSession *s, char *arguments, Error *err) {
    char *start = words_until(&arguments, "moves");
    Board board;
    if (strcmp(start, "startpos") == 0)
        board_start(&board);
    else if (words_take(&start, "fen"))
        TRY(fen_parse(start, &board, err));
    else
        return error_set(err, ERR_USAGE, "expected 'startpos' or 'fen FEN', then 'moves ...'");
    TRY(game_reset(&s->game, &board, err));
    for (const char *word; (word = words_next(&arguments));) {
        const Move move = move_from_uci(game_board(&s->game), word, strlen(word));
        if (move == MOVE_NONE)
            return error_set(err, ERR_FORMAT, "illegal move '%.20s' at ply %zu", word,
                             s->game.plies + 1);
        TRY(game_push(&s->game, move, err));
    }
    return OK;
}

static Status on_position(UciSession *s, char *arguments, Error *err) {
    const Status status = read_position(s, arguments, err);
    s->position_refused = status != OK;
    return status;
}

static Status require_position(const UciSession *s, Error *err) {
    if (!s->position_refused) return OK;
    return error_set(err, ERR_USAGE, "the last position was refused; send another");
}

static Status run_perft(const UciSession *s, int depth, Error *err) {
    TRY(require_position(s, err));
    if (depth > MAX_PERFT_DEPTH)
        return error_set(err, ERR_LIMIT, "perft goes to depth %d at most", MAX_PERFT_DEPTH);
    MoveList list = {.count = 0};
    if (depth > 0) movegen_legal(game_board(&s->game), &list);
    uint64_t total = depth == 0;
    for (int i = 0; i < list.count; i++) {
        Board after = *game_board(&s->game);
        board_make(&after, list.moves[i]);
        const uint64_t nodes = movegen_perft(&after, depth - 1);
        char text[MOVE_TEXT_SIZE];
        move_to_uci(list.moves[i], s->style.chess960, text);
        uci_say("%s: %" PRIu64, text, nodes);
        total += nodes;
    }
    uci_say("\nNodes searched: %" PRIu64, total);
    return OK;
}

static Status on_go(UciSession *s, char *arguments, Error *err) {
    GoCommand go;
    go_parse(arguments, game_board(&s->game), &go);
    if (go.perft) return run_perft(s, go.perft_depth, err);
    const bool can_move = require_net(s, err) == OK && require_position(s, err) == OK;
    if (!can_move) uci_note("error: go: %s", err->message);
    s->style.lacks_value =
        !(s->remote ? &s->remote->evaluator->info : model_info(net_model(s->player.net)))
             ->has_value;
    search_thread_start(s->searcher, s->player.search, can_move ? &s->game : NULL, &go, s->style);
    return OK;
}

static Status on_stop(UciSession *s, char *arguments, Error *err) {
    (void)arguments, (void)err;
    search_thread_stop(s->searcher);
    return OK;
}

static Status on_ponderhit(UciSession *s, char *arguments, Error *err) {
    (void)arguments, (void)err;
    search_thread_ponder_hit(s->searcher);
    return OK;
}

static Status on_display(UciSession *s, char *arguments, Error *err) {
    (void)arguments;
    TRY(require_position(s, err));
    char fen[FEN_SIZE];
    fen_write(game_board(&s->game), fen);
    uci_say("Fen: %s", fen);
    return OK;
}

static Status on_eval(UciSession *s, char *arguments, Error *err) {
    (void)arguments;
    TRY(require_position(s, err));
    if (s->net_failure.message[0]) return error_set(err, ERR_USAGE, "%s", s->net_failure.message);
    int centipawns = 0;
    TRY(player_static_eval(&s->player, game_board(&s->game), &centipawns, err));
    uci_note("eval cp %d", centipawns);
    return OK;
}

/* What a command does when it comes during a search. */
typedef enum {
    AT_ONCE,
    IN_ORDER,  /* At once, unless something is postponed. */
    POSTPONED, /* After the search, while `stop`, `isready` and `quit` are still heard. */
    WAITS,
} Timing;

typedef struct {
    const char *name;
    Status (*run)(UciSession *s, char *arguments, Error *err); /* NULL: known, nothing to do. */
    Timing timing;
} UciCommand;

static const UciCommand commands[] = {
    {"uci", on_uci, AT_ONCE},
    {"isready", on_isready, AT_ONCE},
    {"stop", on_stop, AT_ONCE},
    {"ponderhit", on_ponderhit, AT_ONCE},
    {"debug", NULL, AT_ONCE},
    {"register", NULL, AT_ONCE},
    {"d", on_display, IN_ORDER},
    {"eval", on_eval, IN_ORDER},
    {"setoption", on_setoption, POSTPONED},
    {"ucinewgame", on_ucinewgame, POSTPONED},
    {"position", on_position, POSTPONED},
    {"go", on_go, WAITS},
};

static const UciCommand *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0) return &commands[i];
    return NULL;
}

static void run_command(UciSession *s, const UciCommand *command, char *arguments) {
    Error err;
    if (command->run && command->run(s, arguments, &err) != OK)
        uci_note("error: %s: %s", command->name, err.message);
}

void uci_session_finish(UciSession *s) {
    search_thread_finish(s->searcher);
    char *rest = s->postponed.size > 0 ? s->postponed.data : NULL;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const UciCommand *command = find_command(words_next(&line));
        run_command(s, command, line);
    }
    buffer_truncate(&s->postponed, 0);
}

static bool postpone(UciSession *s, const UciCommand *command, const char *arguments) {
    if (s->postponed.size > MAX_POSTPONED_BYTES || strchr(arguments, '\n')) return false;
    buffer_printf(&s->postponed, "%s %s\n", command->name, arguments);
    return !s->postponed.failed;
}

static void take_command(UciSession *s, const UciCommand *command, char *arguments) {
    const SearchThreadState state = search_thread_state(s->searcher);
    const Timing timing = command->timing;
    if (timing == POSTPONED && state == SEARCH_THREAD_LIMITED && postpone(s, command, arguments))
        return;
    const bool is_over = state == SEARCH_THREAD_IDLE || state == SEARCH_THREAD_STOPPING;
    const bool catches_up = s->postponed.size > 0 && (is_over || timing == IN_ORDER);
    if (catches_up || timing == POSTPONED || timing == WAITS) uci_session_finish(s);
    run_command(s, command, arguments);
}

bool uci_session_handle(UciSession *s, char *line) {
    /* Some Windows tools start their output with a byte order mark. */
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0) line += 3;
    /* UCI has an engine pass over unknown words until it meets a command. */
    bool noted = false;
    for (const char *word; (word = words_next(&line)); noted = true) {
        if (strcmp(word, "quit") == 0) return false;
        const UciCommand *command = find_command(word);
        if (command) {
            take_command(s, command, line);
            return true;
        }
        if (!noted) uci_note("error: unknown command '%.40s'", word);
    }
    return true;
}
