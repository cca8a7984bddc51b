/* bands.h: ratings in bands, for breakdowns. */
#pragma once
#include <stdio.h>

#include "base/format.h"
#include "base/macros.h"

/* The band with BAND_TOP_RATING has no upper end, and the last holds the unrated. */
enum { BAND_WIDTH = 200, BAND_MIN_WIDTH = 25, BAND_TOP_RATING = 3200 };
enum { BAND_COUNT = BAND_TOP_RATING / BAND_MIN_WIDTH + 2 };

static inline int band_of(int rating, int width) {
    return rating > 0 ? MIN(rating, BAND_TOP_RATING) / width : BAND_COUNT - 1;
}

static inline ShortText band_name(int band, int width) {
    ShortText name = {"unrated"};
    const int low = band * width;
    if (band < BAND_TOP_RATING / width)
        snprintf(name.text, sizeof name.text, "%d-%d", low, low + width - 1);
    if (band == BAND_TOP_RATING / width) snprintf(name.text, sizeof name.text, "%d+", low);
    return name;
}
