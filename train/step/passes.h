/* passes.h: splits a rank's share of a batch into passes, but only if it does not fit in one. */
#pragma once
#include "train/step/cluster.h"
#include "train/step/setup.h"

/* On all ranks together. Unless the config sets train.accumulate, sets the recipe's to the fewest
 * passes that fit every rank's device and have at most max_rows positions (0: any number). */
void passes_choose(Setup *setup, const Cluster *cluster, int max_rows);
/* Fails if splitting the batch into passes of `rows` leaves a batch norm too little to go on. */
MUST_CHECK Status passes_check_batch_norm(const Setup *setup, int rows, Error *err);
