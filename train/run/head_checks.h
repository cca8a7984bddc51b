/* head_checks.h: refuses a new run that would leave a head of the net unable to answer. */
#pragma once
#include "train/data/run_data.h"

/* A policy head whose inputs are the same for a position and its mirror image. */
MUST_CHECK Status check_heads_see_the_board(const Model *model, Error *err);
/* A head that gets no targets, unless its weights are taken and frozen. `is_taken` says, by
 * ParamId, which weights came from --init-from. */
MUST_CHECK Status check_heads_learn(const Model *model, const RunData *data, bool has_teacher,
                                    const bool *is_taken, Error *err);
