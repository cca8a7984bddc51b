#include "search/rated/strength.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"
#include "search/options.h"

enum { ROW_ELO = 200, UTILITY_SCALE_CP = 200, MATE_CP = 4000 };

/* From SEARCH_MIN_ELO up. Set by matches: docs/human.md has the method. */
static const Strength rows[] = {
    {1, 0.00f, 0.85f},  /* 600 */
    {1, 0.17f, 0.95f},  /* 800 */
    {1, 0.40f, 0.97f},  /* 1000 */
    {1, 0.70f, 1.00f},  /* 1200 */
    {1, 1.30f, 1.15f},  /* 1400 */
    {1, 2.30f, 1.40f},  /* 1600 */
    {2, 2.90f, 1.80f},  /* 1800 */
    {3, 3.60f, 2.20f},  /* 2000 */
    {4, 5.00f, 2.40f},  /* 2200 */
    {6, 7.00f, 2.50f},  /* 2400 */
    {8, 10.0f, 2.50f},  /* 2600 */
    {9, 14.0f, 2.50f},  /* 2800 */
    {11, 25.0f, 2.50f}, /* 3000 */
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
