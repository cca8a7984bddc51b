/* changes.h: what a resumed run may not change. Each failure names the difference. */
#pragma once
#include "model/config.h"
#include "train/run/state.h"

/* steps_may_change lets train.steps differ. */
MUST_CHECK Status check_same_config(const Config *before, const Config *now, bool steps_may_change,
                                    Error *err);
/* option is the flag that gave the data sets. */
MUST_CHECK Status check_same_data(const DataIdentity *before, const DataMix *now,
                                  const char *option, Error *err);
/* Of the same data sets, once they have been weighed. */
MUST_CHECK Status check_same_shares(const DataIdentity *before, const DataMix *now, Error *err);
