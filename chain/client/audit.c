#include "chain/client/audit.h"

#include <inttypes.h>

#include "chain/client/fhe_emulator.h"
#include "chess/move_text.h"
#include "search/nets.h"

typedef struct {
    const AuditOptions *options;
    Net *net;
    FheEmulator *emulator;
    Chooser chooser;
    Game before;
} Replay;

static Status open_replay(Replay *r, Error *err) {
    if (!r->options->was_encrypted) return chooser_open(&r->chooser, &r->options->chooser, err);
    TRY(nets_open(r->options->chooser.net, &r->net, err));
    TRY(fhe_emulator_open(r->net, &r->emulator, err));
    return chooser_open_one_pass(&r->chooser, &r->options->chooser,
                                 fhe_emulator_evaluator(r->emulator), err);
}

static Status passes_with_tolerance(Replay *r, uint64_t draw, Move played, bool *passes,
                                    Error *err) {
    Move chosen = MOVE_NONE;
    if (r->emulator) {
        fhe_emulator_favour(r->emulator, played, r->options->tolerance);
        TRY(chooser_pick(&r->chooser, &r->before, draw, 0, &chosen, err));
        fhe_emulator_favour(r->emulator, MOVE_NONE, 0);
    }
    *passes = chosen == played;
    return OK;
}

static Status judge(Replay *r, uint64_t draw, Move played, AuditCounts *counts, json_t *differences,
                    Error *err) {
    Move chosen;
    bool is_near = false;
    TRY(chooser_pick(&r->chooser, &r->before, draw, 0, &chosen, err));
    if (chosen != played) TRY(passes_with_tolerance(r, draw, played, &is_near, err));
    counts->exact += chosen == played;
    counts->near += is_near;
    if (chosen == played || is_near) return OK;
    counts->different++;
    char played_text[MOVE_TEXT_SIZE], chosen_text[MOVE_TEXT_SIZE];
    move_to_uci(played, false, played_text);
    move_to_uci(chosen, false, chosen_text);
    json_t *difference = json_pack("{s:I, s:s, s:s}", "ply", (json_int_t)r->before.plies, "played",
                                   played_text, "expected", chosen_text);
    return json_array_append_new(differences, difference) == 0 ? OK : error_no_memory(err);
}

static Status read_opened_seed(Seat *seat, Color side, Randomness *randomness, Error *err) {
    const PlayerState *player = &seat->state.players[side];
    if (!seat->state.terms.is_seeded)
        return error_set(err, ERR_FORMAT, "game %" PRIu64 " was not started with --seeded",
                         seat->id);
    if (player->progress != PLAYER_OPENED_SEED)
        return error_set(err, ERR_FORMAT, "game %" PRIu64 ": %s has not opened a seed", seat->id,
                         position_side_name(side));
    TRY(randomness_read(seat->session, seat->id, randomness, err));
    const Word commitment = randomness_commitment(&randomness->seeds[side], player->address);
    if (word_equal(commitment, player->seed_commitment)) return OK;
    return error_set(err, ERR_FORMAT, "game %" PRIu64 ": the seed is not the committed one",
                     seat->id);
}

static Status replay_side(Replay *r, Seat *seat, Color side, AuditCounts *counts,
                          json_t *differences, Error *err) {
    Randomness randomness;
    TRY(read_opened_seed(seat, side, &randomness, err));
    TRY(seat_update_sheet(seat, err));
    TRY(open_replay(r, err));
    TRY(game_reset(&r->before, NULL, err));
    const Game *game = &seat->sheet.game;
    for (size_t ply = 0; ply < game->plies; ply++) {
        const uint64_t draw = randomness_draw(&randomness.seeds[side],
                                              randomness.salts[color_other(side)], seat->id, ply);
        if (ply % 2 == side) TRY(judge(r, draw, game->moves[ply], counts, differences, err));
        TRY(game_push(&r->before, game->moves[ply], err));
    }
    return OK;
}

Status audit_side(Seat *seat, Color side, const AuditOptions *options, AuditCounts *counts,
                  json_t *differences, Error *err) {
    Replay replay = {options};
    const Status status = replay_side(&replay, seat, side, counts, differences, err);
    chooser_close(&replay.chooser);
    if (replay.emulator) evaluator_close(fhe_emulator_evaluator(replay.emulator));
    net_free(replay.net);
    game_free(&replay.before);
    return status;
}
