/* targets.h: what a sample says that a head should learn. */
#pragma once
#include "model/heads/head.h"

/* For the mover. False if the sample has nothing that the head learns from. */
bool target_wdl(const Head *head, const Sample *sample, float wdl[3]);

/* Spreads a value in [-1, 1] into probabilities whose win minus loss is that value. */
void wdl_from_value(float value, float wdl[3]);
