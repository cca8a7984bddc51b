/* The helper behind `plykiln-engine fhe client`. */
#include "engine/fhe/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {&command_fhe_client, NULL};
    return program_main(&(Program){"plykiln-engine", command_fhe_client.summary, commands}, argc,
                        argv);
}
