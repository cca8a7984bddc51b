#include "engine/commands.h"
#include "engine/fhe/commands.h"

int main(int argc, char **argv) {
    static const Command *const commands[] = {
        &command_uci,
        &command_bench,
        &command_selfplay,
        &command_play,
        &command_serve,
        &command_fhe_describe,
        &command_fhe_keygen,
        &command_fhe_encrypt,
        &command_fhe_infer,
        &command_fhe_decrypt,
        &command_fhe_client,
        &command_fhe_check,
        NULL,
    };
    static const Program program = {"plykiln-engine", "Play chess with a trained net", commands};
    return program_main(&program, argc, argv);
}
