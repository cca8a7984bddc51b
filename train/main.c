#include "train/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {&command_train, &command_export, &command_import,
                                              &command_info,  &command_bench,  NULL};
    static const Program program = {"plykiln-train", "Trains chess networks on shards", commands};
    return program_main(&program, argc, argv);
}
