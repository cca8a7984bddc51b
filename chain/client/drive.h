/* drive.h: repeats a step until a game needs nothing more, through failures and reorganisations. */
#pragma once
#include "chain/client/session.h"

typedef enum { STEP_ACTED, STEP_WAITING, STEP_DONE } DriveStep;
/* Reads the chain's state and tip, and sends at most one transaction. */
typedef Status (*Stepper)(void *subject, DriveStep *step, Error *err);

/* Steps until there is nothing to do for now. A refused step is tried again a few times, since the
 * state may have changed under it. */
MUST_CHECK Status drive_while_due(Session *s, Stepper stepper, void *subject, Error *err);
/* Steps until done, and a little longer in case the ending is undone. It outlasts a failing node
 * until s->needed_until_s. */
MUST_CHECK Status drive_to_the_end(Session *s, Stepper stepper, void *subject, Error *err);
