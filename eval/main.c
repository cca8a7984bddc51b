#include "eval/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {
        &command_accuracy,   &command_predict, &command_puzzles, &command_match,
        &command_tournament, &command_stats,   &command_report,  NULL};
    static const Program program = {
        "plykiln-eval", "Measures nets and engines, and tells whether one is better.", commands};
    return program_main(&program, argc, argv);
}
