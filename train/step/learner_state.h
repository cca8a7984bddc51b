/* learner_state.h: moves a learner's weights, moments and EMA in and out. `step` is the number
 * of updates taken: before the first there are only weights. */
#pragma once
#include "model/checkpoint.h"
#include "train/step/learner.h"

/* Fills the checkpoint's weights, EMA and optimizer groups. ERR_NUMERIC if any is not finite.
 */
MUST_CHECK Status learner_save(Learner *learner, int64_t step, Checkpoint *checkpoint, Error *err);
MUST_CHECK Status learner_restore(Learner *learner, const Checkpoint *checkpoint, Error *err);
/* Takes over those tensors of a checkpoint or a safetensors file whose names and shapes match.
 * Sets is_taken[id] for each ParamId. */
MUST_CHECK Status learner_init_from(Learner *learner, const char *path, LoadReport *report,
                                    bool *is_taken, Error *err);
/* On all ranks together: gives each the leader's state. */
MUST_CHECK Status learner_share(Learner *learner, int64_t step, Error *err);
/* Leaves in learner->host the weights to play with: the EMA where one is kept. */
MUST_CHECK Status learner_fetch_playing_weights(Learner *learner, int64_t step, Error *err);
/* The same weights as a net. */
MUST_CHECK Status learner_make_net(Learner *learner, int64_t step, Net **out, Error *err);
