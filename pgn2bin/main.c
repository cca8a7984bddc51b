#include "pgn2bin/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {
        &command_convert, &command_info, &command_verify, &command_merge, &command_dump,
        &command_label,   NULL};
    static const Program program = {"plykiln-pgn2bin", "Turns chess games into training shards.",
                                    commands};
    return program_main(&program, argc, argv);
}
