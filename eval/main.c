#include "eval/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {&command_accuracy, &command_match, &command_stats,
                                              NULL};
    static const Program program = {
        "plykiln-eval", "Measures nets and engines, and tells whether one is better.", commands};
    return program_main(&program, argc, argv);
}
