/* duty.h: what falls to an account next in a two-player game, judged from the chain's state alone.
 * That is why a run can stop anywhere and another carry on. */
#pragma once
#include "chain/client/chooser.h"
#include "chain/client/drive.h"
#include "chain/client/seat.h"

typedef struct {
    Seat seat;
    /* NULL does only the duties: salts, openings, timeouts, seeds and deposits. */
    Chooser *chooser;
    SealedMove seen; /* The last pending move that was found not to end the game. */
} Duties;

/* A Stepper, for Duties. With a chooser it also takes a seat that is free or in its name. */
MUST_CHECK Status duty_step(void *duties, DriveStep *step, Error *err);
