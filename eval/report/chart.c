#include "eval/report/chart.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "eval/report/html.h"

enum { WIDTH = 540, HEIGHT = 310, LEFT = 52, RIGHT = WIDTH - 18, TOP = 12, BOTTOM = HEIGHT - 42 };
enum { MAX_DRAWN_POINTS = 512, MAX_DOTTED_POINTS = 40, WANTED_TICKS = 5 };
#define MAX_MAGNITUDE 1e30

typedef struct {
    double low, high, tick;
} ChartAxis;

typedef struct {
    ChartAxis x, y;
} ChartFrame;

Status curve_add(Curve *curve, Point point, Error *err) {
    if (!(fabs(point.x) < MAX_MAGNITUDE && fabs(point.y) < MAX_MAGNITUDE)) return OK;
    if (!(point.error > 0 && point.error < MAX_MAGNITUDE)) point.error = 0;
    TRY(array_reserve(&curve->points, &curve->capacity, curve->count + 1, sizeof point, err));
    size_t at = curve->count++;
    for (; at > 0 && curve->points[at - 1].x > point.x; at--)
        curve->points[at] = curve->points[at - 1];
    curve->points[at] = point;
    return OK;
}

void curve_free(Curve *curve) {
    free(curve->points);
    *curve = (Curve){0};
}

void chart_add_series(Chart *chart, const char *name, const Curve *curve, int color) {
    if (curve->count > 0 && chart->series_count < CHART_MAX_SERIES)
        chart->series[chart->series_count++] = (Series){name, curve, color % CHART_COLORS};
}

void chart_add_rule(Chart *chart, const char *label, double y) {
    if (fabs(y) < MAX_MAGNITUDE && chart->rule_count < CHART_MAX_RULES)
        chart->rules[chart->rule_count++] = (Rule){label, y};
}

static size_t drawn_count(const Curve *curve) { return MIN(curve->count, MAX_DRAWN_POINTS); }

static Point drawn_point(const Curve *curve, size_t index) {
    const size_t start = index * curve->count / drawn_count(curve),
                 end = (index + 1) * curve->count / drawn_count(curve);
    Point mean = {.error = curve->points[start].error};
    for (size_t i = start; i < end; i++) {
        mean.x += curve->points[i].x / (double)(end - start);
        mean.y += curve->points[i].y / (double)(end - start);
    }
    return mean;
}

static void axis_include(ChartAxis *axis, double value) {
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

/* Widens the axis by a share at each end, and chooses a tick of 1, 2 or 5 times a power of ten. */
static void axis_settle(ChartAxis *axis, double padding, double min_tick) {
    const double size = fmax(fabs(axis->low), fabs(axis->high)), span = axis->high - axis->low;
    const double extra =
        span > 1e-6 * size && span > 1e-12 ? span * padding : fmax(size / 10, fmax(min_tick, 0.01));
    axis->low -= extra;
    axis->high += extra;
    const double rough = (axis->high - axis->low) / WANTED_TICKS,
                 unit = pow(10, floor(log10(rough)));
    const double ratio = rough / unit;
    axis->tick = fmax(min_tick, unit * (ratio < 1.5 ? 1 : ratio < 3.5 ? 2 : ratio < 7.5 ? 5 : 10));
}

static ChartFrame frame_of(const Chart *chart) {
    ChartFrame frame = {{0, 0}, {INFINITY, -INFINITY}};
    for (const Series *s = chart->series; s < chart->series + chart->series_count; s++)
        for (size_t i = 0; i < drawn_count(s->curve); i++) {
            const Point point = drawn_point(s->curve, i);
            axis_include(&frame.x, point.x);
            axis_include(&frame.y, point.y - point.error);
            axis_include(&frame.y, point.y + point.error);
        }
    for (int i = 0; i < chart->rule_count; i++) axis_include(&frame.y, chart->rules[i].y);
    axis_settle(&frame.x, 0.02, 1);
    axis_settle(&frame.y, 0.08, 0);
    return frame;
}

static double to_x(const ChartFrame *f, double x) {
    return LEFT + (x - f->x.low) / (f->x.high - f->x.low) * (RIGHT - LEFT);
}
static double to_y(const ChartFrame *f, double y) {
    return BOTTOM - (y - f->y.low) / (f->y.high - f->y.low) * (BOTTOM - TOP);
}

/* Adding zero turns -0 into 0. */
static double tick_at(const ChartAxis *axis, int index) {
    return (ceil(axis->low / axis->tick) + index) * axis->tick + 0.0;
}

static void write_tick_label(Buffer *page, const ChartAxis *axis, double value) {
    if (value != 0 && axis->tick >= 1e6)
        buffer_printf(page, "%gM", value / 1e6);
    else if (value != 0 && axis->tick >= 2e3)
        buffer_printf(page, "%gk", value / 1e3);
    else
        buffer_printf(page, "%.*f", (int)fmax(0, ceil(-log10(axis->tick) - 1e-9)), value);
    buffer_puts(page, "</text>");
}

static void write_axes(Buffer *page, const ChartFrame *f, const char *x_label) {
    for (int i = 0; tick_at(&f->y, i) <= f->y.high; i++) {
        const double y = to_y(f, tick_at(&f->y, i));
        buffer_printf(page,
                      "<path class='grid' d='M%d %.1fH%d'/><text class='end' x='%d' y='%.1f'>",
                      LEFT, y, RIGHT, LEFT - 8, y + 4);
        write_tick_label(page, &f->y, tick_at(&f->y, i));
    }
    for (int i = 0; tick_at(&f->x, i) <= f->x.high; i++) {
        const double x = to_x(f, tick_at(&f->x, i));
        buffer_printf(page, "<path class='axis' d='M%.1f %dv5'/><text x='%.1f' y='%d'>", x, BOTTOM,
                      x, BOTTOM + 19);
        write_tick_label(page, &f->x, tick_at(&f->x, i));
    }
    buffer_printf(page, "<path class='axis' d='M%d %dH%d'/><text x='%d' y='%d'>", LEFT, BOTTOM,
                  RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 5);
    html_text(page, x_label);
    buffer_puts(page, "</text>\n");
}

static void write_rule(Buffer *page, const ChartFrame *f, const Rule *rule) {
    const double y = to_y(f, rule->y);
    buffer_printf(page, "<path class='rule' d='M%d %.1fH%d'/><text class='start' x='%d' y='%.1f'>",
                  LEFT, y, RIGHT, LEFT + 20, y - 5);
    html_text(page, rule->label);
    buffer_puts(page, "</text>\n");
}

static void write_dot(Buffer *page, const ChartFrame *f, Point p) {
    const double x = to_x(f, p.x);
    if (p.error > 0)
        buffer_printf(page, "<path class='bar' d='M%.1f %.1fh8m-4 0V%.1fm-4 0h8'/>", x - 4,
                      to_y(f, p.y - p.error), to_y(f, p.y + p.error));
    buffer_printf(page, "<circle cx='%.1f' cy='%.1f' r='3'><title>%.0f: %.4g</title></circle>", x,
                  to_y(f, p.y), p.x, p.y);
}

static void write_series(Buffer *page, const ChartFrame *f, const Series *series) {
    const size_t count = drawn_count(series->curve);
    buffer_printf(page, "<g class='c%d'>", series->color);
    html_element(page, "title", series->name);
    buffer_puts(page, "<polyline points='");
    for (size_t i = 0; i < count; i++) {
        const Point point = drawn_point(series->curve, i);
        buffer_printf(page, "%.1f,%.1f ", to_x(f, point.x), to_y(f, point.y));
    }
    buffer_puts(page, "'/>");
    for (size_t i = 0; i < count; i++) {
        const Point point = drawn_point(series->curve, i);
        if (count <= MAX_DOTTED_POINTS || point.error > 0) write_dot(page, f, point);
    }
    buffer_puts(page, "</g>\n");
}

void chart_write(Buffer *page, const Chart *chart) {
    if (chart->series_count == 0) return;
    const ChartFrame frame = frame_of(chart);
    buffer_puts(page, "<figure>");
    html_element(page, "figcaption", chart->title);
    buffer_printf(page, "<svg viewBox='0 0 %d %d' role='img' aria-label='", WIDTH, HEIGHT);
    html_text(page, chart->title);
    buffer_puts(page, "'>\n");
    write_axes(page, &frame, chart->x_label);
    for (int i = 0; i < chart->rule_count; i++) write_rule(page, &frame, &chart->rules[i]);
    for (int i = 0; i < chart->series_count; i++) write_series(page, &frame, &chart->series[i]);
    buffer_puts(page, "</svg><ul class=legend>");
    for (int i = 0; i < chart->series_count; i++) {
        buffer_printf(page, "<li><i class=c%d></i>", chart->series[i].color);
        html_text(page, chart->series[i].name);
    }
    buffer_puts(page, "</ul></figure>\n");
}
