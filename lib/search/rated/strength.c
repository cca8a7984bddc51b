#include "search/rated/strength.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "search/options.h"

enum { ROW_ELO = 200, UTILITY_SCALE_CP = 200, MATE_CP = 4000 };

/* From SEARCH_MIN_ELO up. Set by matches: docs/human.md has the method. */
static const Strength rows[] = {
    {1, 0.0f, 0.8f}, {1, 0.2f, 0.9f}, {1, 0.6f, 1.0f}, {1, 1.0f, 1.0f}, {1, 1.5f, 1.1f},
    {2, 2.0f, 1.2f}, {2, 2.5f, 1.5f}, {3, 3.0f, 1.8f}, {4, 4.0f, 2.0f}, {5, 6.0f, 2.0f},
    {6, 9.0f, 2.0f}, {7, 14.f, 2.0f}, {9, 20.f, 2.0f},
};
_Static_assert(COUNT_OF(rows) == (SEARCH_MAX_ELO - SEARCH_MIN_ELO) / ROW_ELO + 1, "a row a step");

Strength strength_at(int elo) {
    const int above = CLAMP(elo, SEARCH_MIN_ELO, SEARCH_MAX_ELO) - SEARCH_MIN_ELO;
    const int row = MIN(above / ROW_ELO, (int)COUNT_OF(rows) - 2);
    const float part = (float)(above - row * ROW_ELO) / ROW_ELO;
    const Strength low = rows[row], high = rows[row + 1];
    return (Strength){
        .depth = (int)lroundf((float)low.depth + part * (float)(high.depth - low.depth)),
        .value_weight = low.value_weight + part * (high.value_weight - low.value_weight),
        .sharpness = low.sharpness + part * (high.sharpness - low.sharpness),
    };
}

float strength_utility(SearchScore score) {
    if (!score.is_mate)
        return asinhf((float)CLAMP(score.value, -MATE_CP, MATE_CP) / UTILITY_SCALE_CP);
    const float mate =
        asinhf((float)MATE_CP / UTILITY_SCALE_CP) + 1 / sqrtf((float)MAX(abs(score.value), 1));
    return score.value > 0 ? mate : -mate;
}
