/* provenance.h: where a run's net came from: its resolved config, program, data, seed and hardware.
 */
#pragma once
#include "train/job.h"

/* Writes resolved.ini, and provenance.json with this start added to the earlier ones. */
MUST_CHECK Status provenance_write(const Job *job, Error *err);
