/* review.c: the commands that look back at a game: export and audit. */
#include <inttypes.h>
#include <time.h>

#include "chain/cli/commands.h"
#include "chain/cli/flags.h"
#include "chain/client/audit.h"
#include "chain/client/team.h"
#include "engine/core/game_pgn.h"

enum { BOTH_SIDES = 2, EXIT_DIFFERS = 3 };

static struct {
    const char *out;
    bool team, encrypted;
    int side;
    double tolerance;
} flags = {.out = "-", .side = BOTH_SIDES, .tolerance = 0.01};

typedef struct {
    const char *event, *white, *black, *time_control;
    Contract contract;
    const PublicRecord *record;
    const Game *game;
} GameExport;

static Status read_date(Session *s, uint64_t evm_number, char date[16], Error *err) {
    uint64_t block;
    ChainBlock found;
    TRY(blocks_locate(s, evm_number, &block, err));
    TRY(blocks_read(s, block, &found, err));
    struct tm fields;
    const time_t when = (time_t)found.time_s;
    if (!gmtime_r(&when, &fields) || !strftime(date, 16, "%Y.%m.%d", &fields))
        return error_set(err, ERR_FORMAT, "block %" PRIu64 " has an impossible time", block);
    return OK;
}

/* In the words of the PGN standard. */
static const char *termination_of(const PublicRecord *record) {
    if (record->result == RESULT_NONE) return "unterminated";
    if (record->ending == ENDING_TIMEOUT) return "time forfeit";
    return record->ending >= ENDING_NO_SHOW ? "abandoned" : "normal";
}

static Status write_pgn(ChainJob *job, const GameExport *e, Error *err) {
    static const Outcome outcomes[] = {OUTCOME_UNKNOWN, OUTCOME_WHITE_WINS, OUTCOME_BLACK_WINS,
                                       OUTCOME_DRAW, OUTCOME_UNKNOWN};
    Session *s = &job->session;
    char site[128], round[24], date[16];
    snprintf(site, sizeof site, "eip155:%" PRIu64 ":%s", s->options.chain_id,
             address_text(s->deployment.at[e->contract]).text);
    snprintf(round, sizeof round, "%" PRIu64, job->id);
    TRY(read_date(s, e->record->created_block, date, err));
    const char *ending = position_ending_name(e->record->ending);
    const PgnTag tags[] = {
        {"Event", e->event},
        {"Site", site},
        {"Date", date},
        {"Round", round},
        {"White", e->white},
        {"Black", e->black},
        {"TimeControl", e->time_control},
        {"Termination", termination_of(e->record)},
        {"TerminationDetails", ending},
    };
    Buffer pgn = {0};
    Status status = game_write_pgn(&pgn, e->game, outcomes[e->record->result], tags,
                                   COUNT_OF(tags) - !ending, err);
    if (status == OK) status = file_write_atomic(flags.out, pgn.data, pgn.size, err);
    buffer_free(&pgn);
    return status;
}

static WordText player_name(const PlayerState *player) {
    return address_is_zero(player->address) ? (WordText){"?"} : address_text(player->address);
}

static Status export_seat(ChainJob *job, Seat *seat, Error *err) {
    TRY(seat_refresh(seat, err));
    TRY(seat_update_sheet(seat, err));
    const GameState *state = &seat->state;
    const WordText white = player_name(&state->players[WHITE]),
                   black = player_name(&state->players[BLACK]);
    char time_control[24];
    snprintf(time_control, sizeof time_control, "%u+%u", state->terms.base_s,
             state->terms.increment_s);
    const GameExport export = {state->terms.is_sealed ? "On-chain game, sealed" : "On-chain game",
                               white.text,
                               black.text,
                               time_control,
                               CONTRACT_GAMES,
                               &state->record,
                               &seat->sheet.game};
    return write_pgn(job, &export, err);
}

static Status export_team_game(ChainJob *job, TeamGame *game, Buffer names[COLOR_COUNT],
                               Error *err) {
    TRY(team_refresh(game, err));
    TRY(team_update_sheet(game, err));
    for (int side = WHITE; side <= BLACK; side++) {
        /* PGN limits a tag to 255 characters, so the first member stands for the team. */
        const Team *team = &game->teams[side];
        buffer_printf(&names[side], "%s's team of %zu", address_text(team->members[0]).text,
                      team->count);
    }
    const GameExport export = {"On-chain team game",
                               buffer_text(&names[WHITE]),
                               buffer_text(&names[BLACK]),
                               "?",
                               CONTRACT_TEAMS,
                               &game->record,
                               &game->sheet.game};
    return write_pgn(job, &export, err);
}

static Status export_game(ChainJob *job, Error *err) {
    Seat seat = {&job->session, job->id};
    TeamGame game = {&job->session, job->id};
    Buffer names[COLOR_COUNT] = {0};
    const Status status =
        flags.team ? export_team_game(job, &game, names, err) : export_seat(job, &seat, err);
    buffer_free(&names[WHITE]);
    buffer_free(&names[BLACK]);
    team_close(&game);
    seat_close(&seat);
    return status;
}

static Status run_export(Invocation *call, Error *err) {
    TRY(file_refuse_overwrite(flags.out, call->force, err));
    return frame_run(call, SESSION_READS, export_game, err);
}

const Command command_chain_export = {
    .name = "chain export",
    .synopsis = "GAME [-o FILE]",
    .summary = "Write a game's public moves as PGN",
    .example = "plykiln-engine chain export 1 -o game.pgn",
    .options = (const Option[]){{"out", 'o', "FILE", "Where to write (default: standard output)",
                                 OPTION_TEXT(&flags.out)},
                                {"team", 0, NULL, "GAME is a team game", OPTION_FLAG(&flags.team)},
                                {0}},
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_export,
};

static Status audit_seat(ChainJob *job, Seat *seat, json_t *differences, Error *err) {
    AuditOptions options = {.was_encrypted = flags.encrypted, .tolerance = (float)flags.tolerance};
    AuditCounts counts = {0};
    TRY(flags_read_chooser(job->call, &options.chooser, err));
    TRY(seat_refresh(seat, err));
    for (int side = WHITE; side <= BLACK; side++)
        if (flags.side == side || flags.side == BOTH_SIDES)
            TRY(audit_side(seat, (Color)side, &options, &counts, differences, err));
    job->report = json_pack("{s:I, s:b, s:i, s:i, s:i, s:f, s:O}", "game", (json_int_t)job->id,
                            "passed", counts.different == 0, "exact", counts.exact, "near",
                            counts.near, "different", counts.different, "tolerance",
                            flags.encrypted ? flags.tolerance : 0, "differences", differences);
    if (counts.different > 0) job->call->exit_code = EXIT_DIFFERS;
    return job->report ? OK : error_no_memory(err);
}

static Status audit(ChainJob *job, Error *err) {
    Seat seat = {&job->session, job->id};
    json_t *differences = json_array();
    const Status status = audit_seat(job, &seat, differences, err);
    json_decref(differences);
    seat_close(&seat);
    return status;
}

static Status run_audit(Invocation *call, Error *err) {
    return frame_run(call, SESSION_READS, audit, err);
}

const Command command_chain_audit = {
    .name = "chain audit",
    .synopsis = "GAME [--side SIDE] [--net NET]",
    .summary = "Replay a finished game's choices from a net and the opened seeds",
    .details = "Give the net, the nodes and the options that the player used. Exits with 3 if any\n"
               "move differs.",
    .example = "plykiln-engine chain audit 1 --side white --net human --option Temperature=1",
    .options =
        (const Option[]){
            {"side", 0, NULL, "Whose moves (default both)",
             OPTION_CHOICE(&flags.side, ((const char *const[]){"white", "black", "both", NULL}))},
            NET_OPTIONS,
            {"encrypted", 0, NULL, "The player used --fhe, with NET on the server",
             OPTION_FLAG(&flags.encrypted)},
            {"tolerance", 0, "P",
             "With --encrypted: the probability or value that noise may have added to a move "
             "(default 0.01)",
             OPTION_REAL(&flags.tolerance, 0, 2)},
            {0}},
    .shared_options = frame_options,
    .min_operands = 1,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_audit,
};
