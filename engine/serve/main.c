/* The helper behind `plykiln-engine serve`. */
#include "engine/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {&command_serve, NULL};
    return program_main(&(Program){"plykiln-engine", command_serve.summary, commands}, argc, argv);
}
