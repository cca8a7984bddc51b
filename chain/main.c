/* The helper behind `plykiln-engine chain`. */
#include "chain/cli/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {
        &command_chain_keys,
        &command_chain_deploy,
        &command_chain_start,
        &command_chain_join,
        &command_chain_move,
        &command_chain_play,
        &command_chain_status,
        &command_chain_claim,
        &command_chain_draw,
        &command_chain_resign,
        &command_chain_withdraw,
        &command_chain_export,
        &command_chain_audit,
        &command_chain_tournament_create,
        &command_chain_tournament_enter,
        &command_chain_tournament_play,
        &command_chain_tournament_status,
        &command_chain_tournament_claim,
        &command_chain_team_create,
        &command_chain_team_join,
        &command_chain_team_vote,
        &command_chain_team_play,
        &command_chain_team_status,
        &command_chain_team_claim,
        NULL,
    };
    static const Program program = {"plykiln-engine", "Play on a blockchain", commands};
    return program_main(&program, argc, argv);
}
