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
#include "engine/player.h"
#include "engine/uci/thinker.h"
#include "engine/uci/words.h"

enum { MAX_PERFT_DEPTH = 12 };

struct UciSession {
    Player player;
    Game game;
    Thinker *thinker;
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
    if (status == OK) status = thinker_create(&s->thinker, err);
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
    thinker_free(s->thinker);
    player_close(&s->player);
    game_free(&s->game);
    free(s->first_net);
    free(s);
}

void uci_session_finish(UciSession *s) { thinker_finish(s->thinker); }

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

static Status prepare(UciSession *s, Error *err) {
    if (s->remote) TRY(s->remote->prepare(s->remote->evaluator, err));
    return search_prepare(s->player.search, err);
}

static Status on_isready(UciSession *s, char *arguments, Error *err) {
    (void)arguments;
    if (thinker_is_idle(s->thinker) && prepare(s, err) != OK) uci_note("error: %s", err->message);
    uci_say("readyok");
    return OK;
}

static Status load_net(UciSession *s, const char *name, Error *err) {
    if (!*name || strcmp(name, "<empty>") == 0) name = s->first_net;
    if (s->remote) return *name ? error_set(err, ERR_USAGE, "the server chooses the net") : OK;
    Player player;
    TRY(player_open(&player, name, search_options(s->player.search), err));
    player_close(&s->player);
    s->player = player;
    search_new_game(s->player.search, s->seed);
    return OK;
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
    if (strcasecmp(name, "EvalFile") == 0) return load_net(s, value, err);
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
    return game_reset(&s->game, NULL, err);
}

static Status on_position(UciSession *s, char *arguments, Error *err) {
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
            return error_set(err, ERR_FORMAT, "illegal move '%.20s' at ply %zu; stopped before it",
                             word, s->game.plies + 1);
        TRY(game_push(&s->game, move, err));
    }
    return OK;
}

static Status run_perft(const UciSession *s, int depth, Error *err) {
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
    thinker_start(s->thinker, s->player.search, &s->game, &go, s->style);
    return OK;
}

static Status on_stop(UciSession *s, char *arguments, Error *err) {
    (void)arguments, (void)err;
    thinker_stop(s->thinker);
    return OK;
}

static Status on_ponderhit(UciSession *s, char *arguments, Error *err) {
    (void)arguments, (void)err;
    thinker_ponder_hit(s->thinker);
    return OK;
}

static Status on_display(UciSession *s, char *arguments, Error *err) {
    (void)arguments, (void)err;
    char fen[FEN_SIZE];
    fen_write(game_board(&s->game), fen);
    uci_say("Fen: %s", fen);
    return OK;
}

typedef struct {
    const char *name;
    Status (*run)(UciSession *s, char *arguments, Error *err); /* NULL: known, nothing to do. */
    bool waits_for_search;
} UciCommand;

static const UciCommand commands[] = {
    {"uci", on_uci, false},
    {"isready", on_isready, false},
    {"stop", on_stop, false},
    {"ponderhit", on_ponderhit, false},
    {"d", on_display, false},
    {"debug", NULL, false},
    {"register", NULL, false},
    {"setoption", on_setoption, true},
    {"ucinewgame", on_ucinewgame, true},
    {"position", on_position, true},
    {"go", on_go, true},
};

static void run_command(UciSession *s, const UciCommand *command, char *arguments) {
    if (command->waits_for_search) thinker_finish(s->thinker);
    Error err;
    if (command->run && command->run(s, arguments, &err) != OK)
        uci_note("error: %s: %s", command->name, err.message);
}

bool uci_session_handle(UciSession *s, char *line) {
    /* Some Windows tools start their output with a byte order mark. */
    if (strncmp(line, "\xef\xbb\xbf", 3) == 0) line += 3;
    /* UCI has an engine pass over unknown words until it meets a command. */
    bool noted = false;
    for (const char *word; (word = words_next(&line)); noted = true) {
        if (strcmp(word, "quit") == 0) return false;
        for (size_t i = 0; i < COUNT_OF(commands); i++) {
            if (strcmp(word, commands[i].name) != 0) continue;
            run_command(s, &commands[i], line);
            return true;
        }
        if (!noted) uci_note("error: unknown command '%.40s'", word);
    }
    return true;
}
