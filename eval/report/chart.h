/* chart.h: a line chart as inline SVG, styled by report.css. */
#pragma once
#include "base/buffer.h"

enum { CHART_MAX_SERIES = 128, CHART_MAX_RULES = 128, CHART_COLORS = 8 };

typedef struct {
    double x, y;
    double error; /* Half the height of its bar; 0 or NAN for none. */
} Point;

/* Start from {0}. */
typedef struct {
    Point *points; /* By rising x. */
    size_t count, capacity;
} Curve;

/* Keeps the order. A point that is not finite is dropped. */
MUST_CHECK Status curve_add(Curve *curve, Point point, Error *err);
void curve_free(Curve *curve);

typedef struct {
    const char *name;
    const Curve *curve;
    int color;
} Series;

/* A horizontal line. */
typedef struct {
    const char *label;
    double y;
} Rule;

typedef struct {
    const char *title, *x_label;
    Series series[CHART_MAX_SERIES];
    Rule rules[CHART_MAX_RULES];
    int series_count, rule_count;
} Chart;

/* Both keep the pointers. An empty curve is left out. */
void chart_add_series(Chart *chart, const char *name, const Curve *curve, int color);
void chart_add_rule(Chart *chart, const char *label, double y);
/* Writes a <figure>, or nothing without a series. A long curve is drawn as means of its stretches.
 */
void chart_write(Buffer *page, const Chart *chart);
