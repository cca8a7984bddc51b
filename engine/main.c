#include "engine/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {&command_uci,  &command_bench, &command_selfplay,
                                              &command_play, &command_serve, NULL};
    static const Program program = {"plykiln-engine", "Play chess with a trained net", commands};
    return program_main(&program, argc, argv);
}
