#include "chain/client/drive.h"

#include "base/clock.h"
#include "base/log.h"

enum { REFUSALS_IN_A_ROW = 3 };

Status drive_while_due(Session *s, Stepper stepper, void *subject, Error *err) {
    TRY(session_settle(s, err));
    for (int refusals = 0;;) {
        DriveStep step = STEP_WAITING;
        const Status status = stepper(subject, &step, err);
        if (status == OK && step != STEP_ACTED) return OK;
        refusals = status == ERR_REFUSED ? refusals + 1 : 0;
        if (status != OK && (status != ERR_REFUSED || refusals > REFUSALS_IN_A_ROW)) return status;
        if (status != OK) clock_sleep_s(s->options.poll_s);
    }
}

/* A node that is behind refuses good calls, which costs nothing. A refusal in a block costs gas. */
static bool is_worth_retrying(const Session *s, Status status) {
    return (status == ERR_NODE || (status == ERR_REFUSED && s->reverts <= REFUSALS_IN_A_ROW)) &&
           (s->needed_until_s == 0 || clock_now_s() < s->needed_until_s);
}

static Status step_until_it_works(Session *s, Stepper stepper, void *subject, bool settles,
                                  DriveStep *step, Error *err) {
    for (;; settles = true) {
        Status status = settles ? session_settle(s, err) : OK;
        if (status == OK) status = stepper(subject, step, err);
        if (!is_worth_retrying(s, status)) return status;
        log_warning("%s; still trying", err->message);
        clock_sleep_s(s->options.poll_s);
    }
}

Status drive_to_the_end(Session *s, Stepper stepper, void *subject, Error *err) {
    s->is_unattended = true;
    uint64_t done_block = 0;
    int looks_done = 0;
    for (bool is_first = true;; is_first = false) {
        DriveStep step = STEP_WAITING;
        TRY(step_until_it_works(s, stepper, subject, is_first, &step, err));
        looks_done = step == STEP_DONE ? looks_done + 1 : 0;
        if (step == STEP_WAITING) session_pause(s);
        if (step != STEP_DONE) continue;
        if (looks_done == 1) done_block = s->tip.number;
        if (!s->makes_own_blocks || s->tip.number >= done_block + CONFIRMATIONS ||
            looks_done > LOOKS_FOR_CONFIRMATION)
            return OK;
        clock_sleep_s(s->options.poll_s);
    }
}
