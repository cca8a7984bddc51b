#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/progress.h"
#include "chess/pgn.h"
#include "engine/commands.h"
#include "engine/core/player.h"
#include "engine/selfplay/game.h"

enum { INCREMENTAL_NODES = 5000, WHOLE_NET_NODES = 200 };

static struct {
    const char *out;
    int64_t games, nodes, random_plies, sampled_plies, max_plies;
} flags = {.random_plies = 8, .sampled_plies = 30, .max_plies = 400};

/* What the threads share. The lock covers everything after it. */
typedef struct {
    SearchOptions options;
    uint64_t seed;
    pthread_mutex_t lock;
    AtomicFile file;
    Progress progress;
    int64_t started, finished, positions, outcomes[OUTCOME_BLACK_WINS + 1];
    Status status;
    Error error;
} SelfplayRun;

/* What each thread has to itself. */
typedef struct {
    EnginePlayer player;
    Game game;
    GameRecord *record;
    Buffer text;
} SelfplayWorker;

/* The next game's number, from 1, or 0 when there is no more to do. */
static int64_t claim_game(SelfplayRun *run) {
    pthread_mutex_lock(&run->lock);
    const int64_t number = run->status == OK && run->started < flags.games ? ++run->started : 0;
    pthread_mutex_unlock(&run->lock);
    return number;
}

static Status write_game(SelfplayRun *run, SelfplayWorker *desk, int64_t number, Error *err) {
    char round[24];
    snprintf(round, sizeof round, "%" PRId64, number);
    const char *name = path_basename(player_flag_net());
    const PgnTag tags[] = {
        {"Event", "Self-play"}, {"Round", round}, {"White", name}, {"Black", name}};
    buffer_truncate(&desk->text, 0);
    TRY(pgn_write(&desk->text, desk->record, tags, COUNT_OF(tags), NULL, err));

    pthread_mutex_lock(&run->lock);
    const bool is_written = fwrite(desk->text.data, desk->text.size, 1, run->file.stream) == 1;
    const Status status = is_written ? OK : error_errno(err, "%s", flags.out);
    run->positions += (int64_t)desk->record->plies;
    run->outcomes[desk->record->info.outcome]++;
    progress_update(&run->progress, (double)++run->finished, NULL);
    pthread_mutex_unlock(&run->lock);
    return status;
}

static Status play_games(SelfplayRun *run, SelfplayWorker *desk, Error *err) {
    if (!(desk->record = record_create())) return error_no_memory(err);
    TRY(player_open(&desk->player, player_flag_net(), &run->options, err));
    Search *search = desk->player.search;
    TRY(search_prepare(search, err));
    const int64_t usual_nodes = search_is_incremental(search) ? INCREMENTAL_NODES : WHOLE_NET_NODES;
    const SelfPlayRules rules = {(uint64_t)(flags.nodes ? flags.nodes : usual_nodes),
                                 (int)flags.random_plies, (int)flags.sampled_plies,
                                 (int)flags.max_plies,
                                 model_info(net_model(desk->player.net))->has_value};
    for (int64_t number; (number = claim_game(run));) {
        const uint64_t seed = rng_seeded(run->seed, (uint64_t)number).state;
        TRY(selfplay_game(search, &rules, seed, &desk->game, desk->record, err));
        TRY(write_game(run, desk, number, err));
    }
    return OK;
}

static void *work(void *context) {
    SelfplayRun *run = context;
    SelfplayWorker desk = {0};
    Error err;
    const Status status = play_games(run, &desk, &err);
    pthread_mutex_lock(&run->lock);
    if (status != OK && run->status == OK) {
        run->status = status;
        run->error = err;
    }
    pthread_mutex_unlock(&run->lock);
    player_close(&desk.player);
    game_free(&desk.game);
    free(desk.record);
    buffer_free(&desk.text);
    return NULL;
}

/* The games are the same on any number of threads, so one that cannot start is not missed. */
static void work_in_parallel(SelfplayRun *run, int threads) {
    pthread_t helpers[THREADS_MAX];
    int count = 0;
    while (count < threads - 1 && pthread_create(&helpers[count], NULL, work, run) == 0) count++;
    work(run);
    for (int i = 0; i < count; i++) pthread_join(helpers[i], NULL);
}

static Status print_summary(const SelfplayRun *run, bool as_json, Error *err) {
    FILE *stream = strcmp(flags.out, "-") == 0 ? stderr : stdout;
    const json_int_t games = run->finished, positions = run->positions;
    const json_int_t white = run->outcomes[OUTCOME_WHITE_WINS], draws = run->outcomes[OUTCOME_DRAW];
    const json_int_t black = run->outcomes[OUTCOME_BLACK_WINS];
    const json_int_t unfinished = run->outcomes[OUTCOME_UNKNOWN];
    if (as_json)
        return json_print_line(stream,
                               json_pack("{sIsIsIsIsIsI}", "games", games, "positions", positions,
                                         "white_wins", white, "draws", draws, "black_wins", black,
                                         "unfinished", unfinished),
                               err);
    fprintf(stream,
            "%lld games, %lld positions: White won %lld, Black %lld, %lld drawn, %lld cut off\n",
            games, positions, white, black, draws, unfinished);
    return OK;
}

static Status run_selfplay(Invocation *call, Error *err) {
    SelfplayRun run = {search_options_default(), call->seed, PTHREAD_MUTEX_INITIALIZER};
    run.options.hash_mb = 16;
    run.options.temperature = 1;
    run.options.root_noise = 0.25f;
    TRY(player_flag_options(&run.options, err));
    TRY(file_refuse_overwrite(flags.out, call->force, err));
    TRY(atomic_file_open(&run.file, flags.out, err));
    run.progress = progress_start("self-play", "games", 0, (double)flags.games);
    work_in_parallel(&run, (int)MIN(call->threads, flags.games));
    progress_finish(&run.progress);
    if (run.status != OK) {
        atomic_file_abort(&run.file);
        return error_set(err, run.status, "%s", run.error.message);
    }
    TRY(atomic_file_commit(&run.file, err));
    return print_summary(&run, call->json, err);
}

static const Option options[] = {
    {"games", 0, "N", "Games to play", OPTION_INT(&flags.games, 1, 1e12), .required = true},
    {"out", 'o', "FILE", "The PGN file to write", OPTION_TEXT(&flags.out), .required = true},
    {"nodes", 0, "N", "Nodes for each move (default 5000 with an nnue net, else 200)",
     OPTION_INT(&flags.nodes, 1, 1e12)},
    {"random-plies", 0, "N", "Random moves before the recorded game starts (default 8)",
     OPTION_INT(&flags.random_plies, 0, 100)},
    {"sampled-plies", 0, "N", "Recorded moves that puct and policy sample (default 30)",
     OPTION_INT(&flags.sampled_plies, 0, RECORD_MAX_PLIES)},
    {"max-plies", 0, "N", "Cut a game off here, with no result (default 400)",
     OPTION_INT(&flags.max_plies, 1, RECORD_MAX_PLIES)},
    {0},
};

const Command command_selfplay = {
    .name = "selfplay",
    .synopsis = "--games N -o FILE.pgn",
    .summary = "Play a net against itself, and write games to train on",
    .details =
        "Each position carries its eval and, under puct, the visit counts. --threads games run\n"
        "at once and are written as they end; each depends only on --seed and its number.\n"
        "The options start from Temperature=1, RootNoise=0.25 and Hash=16.",
    .example = "plykiln-engine selfplay --net net.safetensors --games 100 -o games.pgn",
    .options = options,
    .shared_options = player_flags,
    .run = run_selfplay,
};
