/* summary.h: what the leader says when a job ends. */
#pragma once
#include "train/run/loop.h"

/* Writes summary.json, and prints the same as JSON or as a table. */
MUST_CHECK Status summary_report(const Job *job, EndReason reason, bool json, Error *err);
