#include "engine/commands.h"
#include "engine/core/player.h"
#include "engine/uci/converse.h"

static Status run_uci(Invocation *call, Error *err) {
    SearchOptions options = search_options_default();
    if (call->threads_given) options.threads = call->threads;
    TRY(player_flag_options(&options, err));
    UciSession *session;
    TRY(uci_session_create(player_flag_net(), &options, uci_seed(call), &session, err));
    const Status status = uci_converse(session, err);
    uci_session_free(session);
    return status;
}

const Command command_uci = {
    .synopsis = "[--net NET]",
    .summary = "Speak UCI on standard input and output, for a GUI or a match runner",
    .example = "printf 'position startpos moves e2e4\\ngo nodes 800\\n' | plykiln-engine --net "
               "net.safetensors",
    .shared_options = player_flags,
    .run = run_uci,
};
