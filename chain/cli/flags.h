/* flags.h: options that several chain commands share: a game's terms, and the net that plays. */
#pragma once
#include "chain/cli/frame.h"
#include "chain/client/chooser.h"
#include "chain/client/game_state.h"
#include "search/nets.h"

typedef struct {
    const char *stake, *deposit;
    double clock_s, increment_s, window_s;
    bool sealed, seeded;
} TermsFlags;

typedef struct {
    const char *net, *fhe;
    OptionList options;
    int64_t nodes, movetime_ms, max_plies;
} ChooserFlags;

extern TermsFlags terms_flags;
extern ChooserFlags chooser_flags;

/* Rows for a command's table. */
/* clang-format off */
#define TERMS_OPTIONS                                                                             \
    {"stake", 0, "ETHER", "What each player stakes (default 0)", OPTION_TEXT(&terms_flags.stake)}, \
    {"sealed", 0, NULL, "Encrypt each move to the opponent, with a proof that it is legal",       \
     OPTION_FLAG(&terms_flags.sealed)},                                                           \
    {"seeded", 0, NULL, "Commit to seeds, so that sampled moves can be audited",                  \
     OPTION_FLAG(&terms_flags.seeded)},                                                           \
    {"deposit", 0, "ETHER", "With --seeded: lost by a player who does not open the seed",         \
     OPTION_TEXT(&terms_flags.deposit)},                                                          \
    {"clock", 0, "TIME", "Each player's time (default 1h)",                                       \
     OPTION_DURATION(&terms_flags.clock_s)},                                                      \
    {"increment", 0, "TIME", "Added at each move (default 1m)",                                   \
     OPTION_DURATION(&terms_flags.increment_s)},                                                  \
    {"window", 0, "TIME", "Allowed for each step that is not a move (default 1h)",                \
     OPTION_DURATION(&terms_flags.window_s)}

#define NET_OPTIONS                                                                               \
    {"net", 0, "NET", "An exported net, or a shipped one by name (default " NET_DEFAULT ")",      \
     OPTION_TEXT(&chooser_flags.net)},                                                            \
    {"option", 0, "NAME=VALUE", "Set a UCI option, such as Temperature=0.5; may be repeated",     \
     OPTION_LIST(&chooser_flags.options)},                                                        \
    {"nodes", 0, "N", "For each move (default 200000 for nnue, else 400)",                        \
     OPTION_INT(&chooser_flags.nodes, 1, 1e15)}

#define PLAY_OPTIONS                                                                              \
    NET_OPTIONS,                                                                                  \
    {"movetime", 0, "MS", "For each move; such moves cannot be audited",                          \
     OPTION_INT(&chooser_flags.movetime_ms, 1, 1e9)},                                             \
    {"fhe", 0, "URL", "Get each move from `serve --fhe` there, which never sees the board",       \
     OPTION_TEXT(&chooser_flags.fhe)},                                                            \
    {"max-plies", 0, "N", "Give up a game that has reached this length, to bound its gas",        \
     OPTION_INT(&chooser_flags.max_plies, 1, 1e6)}
/* clang-format on */

MUST_CHECK Status flags_read_terms(Terms *terms, Error *err);
MUST_CHECK Status flags_read_chooser(const Invocation *call, ChooserOptions *options, Error *err);
/* Close the chooser even on failure. */
MUST_CHECK Status flags_open_chooser(const Invocation *call, Chooser *chooser, Error *err);
