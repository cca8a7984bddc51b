#include "engine/commands.h"
#include "engine/fhe/commands.h"
#include "engine/openbench/genfens.h"

static const Command serve = {
    .name = "serve",
    .summary = "Serve a board for the browser, and a JSON API",
    .helper = "plykiln-serve",
    .helper_packages = "libcivetweb-dev",
};

static const Command fhe_client = {
    .name = "fhe client",
    .summary = "Play through a server that cannot see the position",
    .helper = "plykiln-fhe-client",
    .helper_packages = "libcurl4-openssl-dev",
};

static const Command chain = {
    .name = "chain",
    .summary = "Play on a blockchain",
    .helper = "plykiln-chain",
    .helper_packages = "libcurl4-openssl-dev libsecp256k1-dev nettle-dev",
};

int main(int argc, char **argv) {
    static const Command *const commands[] = {
        &command_uci,
        &command_bench,
        &command_selfplay,
        &command_genfens,
        &command_play,
        &serve,
        &command_fhe_describe,
        &command_fhe_keygen,
        &command_fhe_encrypt,
        &command_fhe_infer,
        &command_fhe_decrypt,
        &fhe_client,
        &command_fhe_check,
        &chain,
        NULL,
    };
    static const Program program = {"plykiln-engine", "Play chess with a trained net", commands};
    genfens_split_arguments(&argc, &argv);
    return program_main(&program, argc, argv);
}
