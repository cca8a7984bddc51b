/* command.c: a UCI engine whose net is on a server that never sees the game. */
#include "engine/fhe/commands.h"
#include "engine/fhe_client/remote.h"
#include "engine/uci/converse.h"

static const char *server_url;

static Status run_client(Invocation *call, Error *err) {
    UciRemote remote = {.new_game = fhe_remote_forget_key, .prepare = fhe_remote_prepare};
    TRY(fhe_remote_open(server_url, &remote.evaluator, err));
    SearchOptions options = search_options_default();
    options.kind = SEARCH_POLICY;
    UciSession *session = NULL;
    Status status = uci_session_create_remote(&remote, &options, uci_seed(call), &session, err);
    if (status == OK) status = uci_converse(session, err);
    uci_session_free(session);
    evaluator_close(remote.evaluator);
    return status;
}

const Command command_fhe_client = {
    .name = "fhe client",
    .synopsis = "--server URL",
    .summary = "Speak UCI, getting each move from a server that cannot see the position",
    .details = "It makes a fresh key for each game, and whenever one has used its budget of\n"
               "decryptions. Keys stay in memory. A reply that it refuses ends the session.",
    .example = "plykiln-eval match 'uci:plykiln-engine fhe client --server http://127.0.0.1:8080' "
               "uci:stockfish --games 2 --nodes 1",
    .options = (const Option[]){{"server", 0, "URL", "Where `plykiln-engine serve --fhe` listens",
                                 OPTION_TEXT(&server_url), .required = true},
                                {0}},
    .run = run_client,
};
