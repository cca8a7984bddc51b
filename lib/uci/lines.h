/* lines.h: the text of UCI, as a client writes and reads it. */
#pragma once
#include "base/buffer.h"
#include "uci/client.h"

/* Appends `position` and `go`. */
void uci_write_search(Buffer *out, const UciPosition *position, const UciLimits *limits);

/* If the line's first word is `word`, returns what follows it, and otherwise NULL. */
const char *uci_after_word(const char *line, const char *word);

/* If the line reports an error, as `info string error ...` in any letter case or as lc0's
 * `error ...`, returns it from that word on, and otherwise NULL. */
const char *uci_error_text(const char *line);

/* Whether what follows `info` has a score, and is not a lesser line of a MultiPV search. */
bool uci_is_main_line(const char *text);
/* Takes the score, depth, nodes and expected answer from it, passing over what makes no sense. */
void uci_read_info(const char *text, UciReply *reply);
void uci_read_bestmove(const char *text, UciReply *reply);

typedef struct {
    char name[96];
    enum { UCI_OPTION_OTHER, UCI_OPTION_CHECK, UCI_OPTION_SPIN } type;
    int64_t min, max; /* Of a spin. */
} UciOption;

/* Reads what follows `option`. */
bool uci_read_option(const char *text, UciOption *option);
