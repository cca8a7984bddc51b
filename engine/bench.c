/* A fixed search whose node count fingerprints the engine, and whose speed measures the machine. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/json.h"
#include "chess/fen.h"
#include "engine/commands.h"
#include "engine/core/player.h"

enum { INCREMENTAL_DEPTH = 12, WHOLE_NET_DEPTH = 4, WHOLE_NET_NODES = 1000 };

/* Openings, middlegames, endings and one Chess960 position. */
static const char *const positions[] = {
    FEN_START,
    "r1bqk2r/2ppbppp/p1n2n2/1p2p3/4P3/1B3N2/PPPP1PPP/RNBQR1K1 b kq -",
    "rn1qkb1r/1p3ppp/p2pbn2/4p3/4P3/1NN1BP2/PPP3PP/R2QKB1R b KQkq -",
    "r1bq1rk1/ppp1npbp/3p1np1/3Pp3/2P1P3/2N2N2/PP2BPPP/R1BQ1RK1 w - -",
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
    "2rq1rk1/pp1bppb1/3p1np1/4n2p/3NP2P/1BN1BP2/PPPQ2P1/2KR3R w - -",
    "r2qr1k1/pp1nbppp/2p2n2/3p2B1/3P4/2NBP2P/PPQ1NPP1/R4RK1 w - -",
    "3r1rk1/1pq2ppp/p1n1pn2/8/2P5/1PN1QN2/P4PPP/3RR1K1 b - -",
    "2r3k1/5pp1/p3b2p/1p1pP3/3N1P2/P1P5/1P4PP/4R1K1 w - -",
    "6k1/5pp1/4q2p/3p4/3Q4/4P2P/5PP1/6K1 w - -",
    "8/5pk1/6p1/R6p/P6P/r5P1/5PK1/8 b - -",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -",
    "8/pp3k2/2p1p1p1/3pP1Pp/3P3P/1P2K3/P1P5/8 w - -",
    "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf -",
};

static struct { int64_t depth, nodes; } flags;

static SearchLimits choose_limits(const Search *search) {
    if (flags.depth || flags.nodes)
        return (SearchLimits){.depth = (int)flags.depth, .nodes = (uint64_t)flags.nodes};
    if (search_is_incremental(search)) return (SearchLimits){.depth = INCREMENTAL_DEPTH};
    return (SearchLimits){.depth = WHOLE_NET_DEPTH, .nodes = WHOLE_NET_NODES};
}

typedef struct {
    uint64_t nodes;
    double seconds;
} Totals;

static Status search_positions(Search *search, Game *game, Totals *totals, Error *err) {
    TRY(search_prepare(search, err));
    const SearchLimits limits = choose_limits(search);
    for (size_t i = 0; i < COUNT_OF(positions); i++) {
        Board board;
        TRY(fen_parse(positions[i], &board, err));
        TRY(game_reset(game, &board, err));
        search_new_game(search, 1);
        SearchResult result;
        const double start_s = clock_now_s();
        TRY(search_run(search, game, &limits, NULL, &result, err));
        totals->seconds += clock_now_s() - start_s;
        totals->nodes += result.stats.nodes;
    }
    return OK;
}

static Status print_totals(Totals totals, bool as_json, Error *err) {
    const uint64_t nps = (uint64_t)((double)totals.nodes / MAX(totals.seconds, 1e-9));
    if (as_json)
        return json_print_line(
            stdout, json_pack("{sIsI}", "nodes", (json_int_t)totals.nodes, "nps", (json_int_t)nps),
            err);
    printf("%" PRIu64 " nodes %" PRIu64 " nps\n", totals.nodes, nps);
    return OK;
}

static Status run_bench(Invocation *call, Error *err) {
    SearchOptions options = search_options_default();
    options.hash_mb = 16;
    if (call->threads_given) options.threads = call->threads;
    TRY(player_flag_options(&options, err));
    EnginePlayer player;
    TRY(player_open(&player, player_flag_net(), &options, err));
    Game game = {0};
    Totals totals = {0};
    const Status status = search_positions(player.search, &game, &totals, err);
    game_free(&game);
    player_close(&player);
    return status == OK ? print_totals(totals, call->json, err) : status;
}

static const Option options[] = {
    {"depth", 0, "N", "Depth for each position", OPTION_INT(&flags.depth, 1, 100)},
    {"nodes", 0, "N", "Nodes for each position", OPTION_INT(&flags.nodes, 1, 1e12)},
    {0},
};

const Command command_bench = {
    .name = "bench",
    .synopsis = "[--net NET]",
    .summary = "Search a fixed set of positions and print 'N nodes N nps'",
    .details = "It uses one thread unless --threads is given; the node count is then repeatable.",
    .example = "plykiln-engine bench",
    .options = options,
    .shared_options = player_flags,
    .run = run_bench,
};
