#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "chess/fen.h"
#include "engine/commands.h"
#include "engine/core/levels.h"
#include "engine/core/move_input.h"
#include "engine/play/orders.h"

enum { LINE_BYTES = 4096 };

static struct {
    const char *fen, *pgn;
    int seat;
    int64_t level, rating;
} flags = {.fen = FEN_START, .level = LEVEL_DEFAULT};

static volatile sig_atomic_t is_interrupted;
static int empty_input = -1;

/* The input is swapped for an empty one, since a signal that comes just before a read begins would
 * not end that read. */
static void on_signal(int number) {
    (void)number;
    const int saved_errno = errno;
    is_interrupted = 1;
    dup2(empty_input, STDIN_FILENO);
    errno = saved_errno;
}

/* Without SA_RESTART, so that a read ends and the game is still saved. */
static void catch_signals(void) {
    empty_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

static bool locale_is_utf8(void) {
    const locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale) return false;
    const bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return is_utf8;
}

/* Returns the line's length, of which only what fits is kept, or -1 at the end of the input. */
static long read_line(char line[LINE_BYTES]) {
    long length = 0;
    int c;
    for (; (c = getchar()) != EOF && c != '\n'; length++)
        if (length < LINE_BYTES - 1) line[length] = c ? (char)c : ' ';
    line[MIN(length, LINE_BYTES - 1)] = '\0';
    return is_interrupted || (c == EOF && length == 0) ? -1 : length;
}

static void take_order(TerminalGame *table) {
    const bool prompts = isatty(STDIN_FILENO);
    if (prompts)
        printf("%s> ",
               table_is_over(table) ? "" : color_name(board_side(game_board(&table->game))));
    fflush(stdout);
    char line[LINE_BYTES];
    const long length = read_line(line);
    Error err;
    table->wants_quit = length < 0;
    if (length < 0)
        fputs(prompts ? "\n" : "", stdout);
    else if (length >= LINE_BYTES)
        printf("the line is longer than %d bytes\n", LINE_BYTES - 1);
    else if (orders_obey(table, line, &err) != OK)
        puts(err.message);
}

static Status converse(TerminalGame *table, Error *err) {
    puts("Type a move, such as e4 or g1f3, or help.");
    if (!table_is_engines_turn(table)) table_show(table);
    while (!table->wants_quit && !is_interrupted && !ferror(stdout)) {
        if (!table_is_engines_turn(table)) {
            take_order(table);
            continue;
        }
        fflush(stdout);
        SearchResult result;
        TRY(table_think(table, &result, err));
        TRY(table_play(table, result.best, err));
        table_show(table);
    }
    return OK;
}

static Status set_table(TerminalGame *table, const Invocation *call, Error *err) {
    Board start;
    if (fen_parse(flags.fen, &start, err) != OK) return error_prefix(err, ERR_USAGE, "--fen");
    TRY(game_reset(&table->game, &start, err));
    SearchOptions options = search_options_default();
    if (call->threads_given) options.threads = call->threads;
    table->level_options = options;
    TRY(player_flag_options(&table->level_options, err));
    table->level_options.limit_strength = false;
    if (flags.rating) {
        options.limit_strength = true;
        options.elo = (int)flags.rating;
    }
    TRY(player_flag_options(&options, err));
    TRY(player_open(&table->player, player_flag_net(), &options, err));
    search_new_game(table->player.search, call->seed_given ? call->seed : (uint64_t)time(NULL));
    return search_prepare(table->player.search, err);
}

/* The file is opened first, so that a bad path shows before the game and not after it. */
static Status play_and_save(TerminalGame *table, bool force, Error *err) {
    AtomicFile trial;
    TRY(file_refuse_overwrite(flags.pgn, force, err));
    if (strcmp(flags.pgn, "-") != 0 && (!path_exists(flags.pgn) || path_is_dir(flags.pgn))) {
        TRY(atomic_file_open(&trial, flags.pgn, err));
        atomic_file_abort(&trial);
    }
    const Status status = converse(table, err);
    const Status saved = table_save_all(table, flags.pgn, status == OK ? err : NULL);
    return status == OK ? saved : status;
}

static Status run_play(Invocation *call, Error *err) {
    if (call->json) return error_set(err, ERR_USAGE, "play has no JSON output; serve has");
    TerminalGame table = {
        .net_name = path_basename(player_flag_net()),
        .seat = (HumanSide)flags.seat,
        .level = (int)flags.level,
        .style = {flags.seat == SEAT_BLACK, log_wants_color(stdout), locale_is_utf8()},
    };
    catch_signals();
    Status status = set_table(&table, call, err);
    if (status == OK)
        status = flags.pgn ? play_and_save(&table, call->force, err) : converse(&table, err);
    player_close(&table.player);
    game_free(&table.game);
    buffer_free(&table.earlier_games);
    return status;
}

static const Option options[] = {
    {"side", 0, NULL, "The side that you play (default white)",
     OPTION_CHOICE(&flags.seat, seat_names)},
    {"level", 0, "N", "The engine's strength, from 1 to 8 (default 4)",
     OPTION_INT(&flags.level, LEVEL_MIN, LEVEL_MAX)},
    {"rating", 0, "ELO", "Play like a person of this rating, in place of a level",
     OPTION_INT(&flags.rating, SEARCH_MIN_ELO, SEARCH_MAX_ELO)},
    {"fen", 0, "FEN", "Start from this position", OPTION_TEXT(&flags.fen)},
    {"pgn", 0, "FILE", "Save the games here on leaving", OPTION_TEXT(&flags.pgn),
     .is_output = true},
    {0},
};

const Command command_play = {
    .name = "play",
    .synopsis = "[--side white|black|both] [--level N] [--fen FEN]",
    .summary = "Play a game in the terminal",
    .details = "Type moves in SAN or UCI. `help` lists the other words: undo, hint, flip, save...",
    .example = "plykiln-engine play --side black --level 3 --pgn game.pgn",
    .options = options,
    .shared_options = player_flags,
    .run = run_play,
};
