/* losses.h: the totals of a model's losses over some positions, and their names in the metrics. */
#pragma once
#include "base/json.h"
#include "model/model.h"
#include "train/step/cluster.h"

typedef struct {
    LossTotals parts[MODEL_MAX_LOSSES];
    double rows; /* The positions, whichever heads had targets in them. */
} Losses;

/* What the network has gathered since this was last called, from `rows` positions. Waits for the
 * device. */
MUST_CHECK Status losses_take(const Model *model, Network *network, int64_t rows, Losses *losses,
                              Error *err);
void losses_add(Losses *sum, const Losses *more);
void losses_sum_over_ranks(const Cluster *cluster, Losses *losses);
/* What training minimises: each head's loss times its weight, summed, per position of the batch. A
 * head that few positions have a target for counts for little. */
double losses_total(const Model *model, const Losses *losses);
/* The share of moves predicted, or NaN for a net that has no one loss over whole moves. */
double losses_top1(const Model *model, const Losses *losses);
/* Sets PREFIXloss, PREFIXloss_HEAD and PREFIXtop1. */
void losses_to_json(const Model *model, const Losses *losses, const char *prefix, json_t *record);
