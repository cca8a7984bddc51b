/* bands.h: ratings in bands of 200, for breakdowns. */
#pragma once
#include <stdio.h>

#include "base/format.h"
#include "base/macros.h"

/* The last band but one has no upper end, and the last holds the unrated. */
enum { BAND_WIDTH = 200, BAND_COUNT = 18 };

static inline int band_of(int rating) {
    return rating > 0 ? MIN(rating / BAND_WIDTH, BAND_COUNT - 2) : BAND_COUNT - 1;
}

static inline ShortText band_name(int band) {
    ShortText name = {"unrated"};
    const int low = band * BAND_WIDTH;
    if (band < BAND_COUNT - 2)
        snprintf(name.text, sizeof name.text, "%d-%d", low, low + BAND_WIDTH - 1);
    if (band == BAND_COUNT - 2) snprintf(name.text, sizeof name.text, "%d+", low);
    return name;
}
