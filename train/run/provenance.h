/* provenance.h: where a run's net came from: its resolved config, program, data, seed and hardware.
 */
#pragma once
#include "train/run/job.h"

/* provenance.json holds the version of the whole folder's format. Refuses a newer one. */
MUST_CHECK Status provenance_check_version(const RunFolder *folder, Error *err);
/* Writes resolved.ini, and provenance.json with this start added to the earlier ones. */
MUST_CHECK Status provenance_write(const Job *job, Error *err);
