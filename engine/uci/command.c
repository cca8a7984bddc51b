#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engine/commands.h"
#include "engine/player.h"
#include "engine/uci/output.h"
#include "engine/uci/session.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* False at the end of input. A line over the limit comes back empty, as half of it would mislead.
 */
static bool read_line(char *line) {
    size_t length = 0;
    int c;
    for (; (c = getchar_unlocked()) != EOF && c != '\n' && c != '\r'; length++)
        if (length < MAX_LINE_BYTES) line[length] = c == '\0' ? ' ' : (char)c;
    if (length > MAX_LINE_BYTES) uci_note("error: skipped a line of over %d bytes", MAX_LINE_BYTES);
    line[length > MAX_LINE_BYTES ? 0 : length] = '\0';
    return c != EOF || length > 0;
}

static void converse(UciSession *session, char *line) {
    while (read_line(line))
        if (!uci_session_handle(session, line) || uci_output_lost()) return;
    uci_session_finish(session);
}

static Status run_uci(Invocation *call, Error *err) {
    SearchOptions options = search_options_default();
    if (call->threads_given) options.threads = call->threads;
    TRY(player_flag_options(&options, err));
    /* An opponent that varies its moves should not play the same game each time it is started. */
    const uint64_t seed = call->seed_given ? call->seed : (uint64_t)(clock_now_s() * 1e9);
    char *line = malloc(MAX_LINE_BYTES + 1);
    if (!line) return error_no_memory(err);
    UciSession *session;
    const Status status = uci_session_create(player_flag_net(), &options, seed, &session, err);
    if (status == OK) converse(session, line);
    uci_session_free(session);
    free(line);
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
