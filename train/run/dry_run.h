/* dry_run.h: what a run would take, from a few real steps that are thrown away. */
#pragma once
#include "train/run/job.h"

/* On all ranks together; the leader prints. */
MUST_CHECK Status dry_run(Job *job, bool json, Error *err);
