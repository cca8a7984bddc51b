/* frame.h: what surrounds every chain command: its shared options, its session and its report. */
#pragma once
#include "base/options.h"
#include "chain/client/session.h"

typedef struct {
    Invocation *call;
    Session session;
    uint64_t id;    /* The first operand, or 0 without one. */
    json_t *report; /* Set it, or leave it NULL to print nothing. */
} ChainJob;

/* For Command.shared_options. */
extern const Option frame_options[];
/* The two of them that need no node. */
extern const Option frame_key_options[];
MUST_CHECK Status frame_keys_dir(Path *dir, Error *err);
const char *frame_passphrase_file(void);

/* Opens a session, does the work, and prints its report with the gas that it used. */
MUST_CHECK Status frame_run(Invocation *call, SessionUse use,
                            Status (*work)(ChainJob *job, Error *err), Error *err);
/* As JSON or as a table. Releases the report. */
MUST_CHECK Status frame_print(const Invocation *call, json_t *report, Error *err);

/* Readers of options' values, which fail with ERR_USAGE. A NULL text is zero. */
MUST_CHECK Status frame_ether(const char *option, const char *text, Word *wei, Error *err);
MUST_CHECK Status frame_address(const char *option, const char *text, Address *out, Error *err);
MUST_CHECK Status frame_period(const char *option, double seconds, uint32_t least_s, uint32_t *out,
                               Error *err);
/* Fails if a price is over --max-stake, or is put at risk by a time limit under --min-time. */
MUST_CHECK Status frame_check_offer(Word price_wei, uint32_t shortest_s, Error *err);

/* For a command that sends the move in its second operand. Settles the journal, and sets *is_sent
 * if a run of this same command that was cut off has sent it. */
MUST_CHECK Status frame_recover_move(ChainJob *job, Contract contract, Word *intent, bool *is_sent,
                                     Error *err);
