#include "engine/openbench/genfens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "chess/fen.h"
#include "engine/core/player.h"
#include "engine/selfplay/opening.h"

enum { MAX_WORDS = 32, MAX_TRIES = 50, TRIAL_DEPTH = 5, TRIAL_NODES = 3000, MAX_LEAD_CP = 400 };

typedef struct {
    uint64_t count, seed, plies;
    const char *book;
} GenfensRequest;

void genfens_split_arguments(int *argc, char ***argv) {
    static char *words[MAX_WORDS + 1];
    if (*argc < 2 || strncmp((*argv)[1], "genfens ", strlen("genfens ")) != 0) return;
    int count = 0;
    words[count++] = (*argv)[0];
    for (char *rest = (*argv)[1], *word; count < MAX_WORDS && (word = strsep(&rest, " "));)
        if (*word) words[count++] = word;
    for (int i = 2; i < *argc && count < MAX_WORDS; i++)
        if (strcmp((*argv)[i], "quit") != 0) words[count++] = (*argv)[i];
    *argc = count;
    *argv = words;
}

static bool read_setting(const char *name, const char *value, GenfensRequest *request) {
    if (strcmp(name, "seed") == 0) return parse_u64(value, &request->seed);
    if (strcmp(name, "plies") == 0)
        return parse_u64(value, &request->plies) && request->plies <= 100;
    request->book = strcmp(value, "None") == 0 ? NULL : value;
    return strcmp(name, "book") == 0;
}

static Status read_request(const Invocation *call, GenfensRequest *request, Error *err) {
    *request = (GenfensRequest){.seed = call->seed, .plies = OPENING_RANDOM_PLIES};
    char **words = call->operands;
    bool is_valid = parse_u64(words[0], &request->count) && call->operand_count % 2 == 1;
    for (int i = 1; is_valid && i < call->operand_count; i += 2)
        is_valid = read_setting(words[i], words[i + 1], request);
    if (is_valid) return OK;
    return error_set(err, ERR_USAGE, "expected %s, with at most 100 plies",
                     command_genfens.synopsis);
}

/* Leaves in `game` an opening that a short search finds undecided, or else the last one tried. */
static Status draw_level_opening(Search *search, const Book *book, int plies, Rng *rng, Game *game,
                                 Error *err) {
    const SearchLimits limits = {.depth = TRIAL_DEPTH, .nodes = TRIAL_NODES};
    for (int i = 0; i < MAX_TRIES; i++) {
        /* One ply more half the time, so that either side may be the first to move. */
        const int64_t index = (int64_t)rng_below(rng, INT64_MAX);
        TRY(opening_draw(book, index, plies ? plies + (int)rng_below(rng, 2) : 0, rng, game, err));
        SearchResult result;
        TRY(search_run(search, game, &limits, NULL, &result, err));
        if (!result.position_score.is_mate && abs(result.position_score.value) <= MAX_LEAD_CP)
            break;
    }
    return OK;
}

static Status print_openings(const GenfensRequest *request, Search *search, const Book *book,
                             Game *game, Error *err) {
    search_new_game(search, request->seed);
    for (uint64_t i = 0; i < request->count; i++) {
        Rng rng = rng_seeded(request->seed, i);
        TRY(draw_level_opening(search, book, (int)request->plies, &rng, game, err));
        char fen[FEN_SIZE];
        fen_write(game_board(game), fen);
        printf("info string genfens %s\n", fen);
        if (fflush(stdout) != 0) return error_errno(err, "standard output");
    }
    return OK;
}

static Status run_genfens(Invocation *call, Error *err) {
    GenfensRequest request;
    TRY(read_request(call, &request, err));
    SearchOptions options = search_options_default();
    options.hash_mb = 16;
    TRY(player_flag_options(&options, err));
    EnginePlayer player;
    TRY(player_open(&player, player_flag_net(), &options, err));
    Book *book;
    Game game = {0};
    Status status = opening_book(request.book, false, request.seed, &book, err);
    if (status == OK) status = print_openings(&request, player.search, book, &game, err);
    game_free(&game);
    book_free(book);
    player_close(&player);
    return status;
}

const Command command_genfens = {
    .name = "genfens",
    .synopsis = "N [seed S] [book FILE|None] [plies N]",
    .summary = "Print random openings, as OpenBench's data generation asks",
    .details = "Each is 8 or 9 random plies (plies N, or one more) from the book or the usual\n"
               "position, and within 4 pawns of level by a short search.",
    .example = "plykiln-engine genfens 10 seed 7 book None",
    .shared_options = player_flags,
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .run = run_genfens,
};
