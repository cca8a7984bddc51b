#include "engine/uci/converse.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engine/uci/output.h"
#include "engine/uci/words.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* Half a line would mislead, so all of it goes but a bare `position`, which is then refused. */
static void skip_long_line(char *line) {
    uci_note("error: skipped a line of over %d bytes", MAX_LINE_BYTES);
    char *kept_end = line;
    words_take(&kept_end, "position");
    *kept_end = '\0';
}

/* False at the end of input. */
static bool read_line(char *line) {
    size_t length = 0;
    int c;
    for (; (c = getchar_unlocked()) != EOF && c != '\n' && c != '\r'; length++)
        if (length < MAX_LINE_BYTES) line[length] = c == '\0' ? ' ' : (char)c;
    line[MIN(length, (size_t)MAX_LINE_BYTES)] = '\0';
    if (length > MAX_LINE_BYTES) skip_long_line(line);
    return c != EOF || length > 0;
}

Status uci_converse(UciSession *session, Error *err) {
    char *line = malloc(MAX_LINE_BYTES + 1);
    if (!line) return error_no_memory(err);
    bool goes_on = true;
    while (goes_on && read_line(line))
        goes_on = uci_session_handle(session, line) && !uci_output_lost();
    if (goes_on) uci_session_finish(session);
    free(line);
    return OK;
}

uint64_t uci_seed(const Invocation *call) {
    return call->seed_given ? call->seed : (uint64_t)(clock_now_s() * 1e9);
}
