#include "match/limit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"

bool limit_is_name(const char *name) {
    return parse_choice(name, (const char *const[]){"nodes", "depth", "movetime", "tc", NULL}) >= 0;
}

/* Ends `text` at the separator and returns what followed it, or NULL. */
static char *cut(char *text, char separator) {
    char *at = strchr(text, separator);
    if (at) *at++ = '\0';
    return at;
}

static bool add_time(const char *text, double ms_per_unit, int64_t *ms) {
    double units;
    if (!parse_double(text, &units) || units < 0 || units * ms_per_unit > LIMIT_MAX_MS)
        return false;
    *ms += llround(units * ms_per_unit);
    return true;
}

static bool parse_time_control(const char *value, Limit *limit) {
    char text[64];
    if (snprintf(text, sizeof text, "%s", value) >= (int)sizeof text) return false;
    limit->base_ms = limit->increment_ms = limit->period_moves = 0;
    const char *increment = cut(text, '+');
    char *base = cut(text, '/');
    if (base && !(parse_i64(text, &limit->period_moves) && limit->period_moves > 0)) return false;
    if (!base) base = text;
    const char *seconds = cut(base, ':');
    return (!seconds || add_time(base, 60000, &limit->base_ms)) &&
           add_time(seconds ? seconds : base, 1000, &limit->base_ms) &&
           (!increment || add_time(increment, 1000, &limit->increment_ms)) &&
           limit_has_clock(limit);
}

static Status parse_count(const char *value, double max, int64_t *count, Error *err) {
    if (parse_i64(value, count) && *count > 0 && (double)*count <= max) return OK;
    return error_set(err, ERR_USAGE, "'%s' is not a whole number from 1 to %.0f", value, max);
}

Status limit_set(Limit *limit, const char *name, const char *value, Error *err) {
    if (strcmp(name, "nodes") == 0) return parse_count(value, LIMIT_MAX_NODES, &limit->nodes, err);
    if (strcmp(name, "depth") == 0) return parse_count(value, LIMIT_MAX_DEPTH, &limit->depth, err);
    if (strcmp(name, "movetime") == 0)
        return parse_count(value, LIMIT_MAX_MS, &limit->movetime_ms, err);
    if (parse_time_control(value, limit)) return OK;
    return error_set(err, ERR_USAGE, "'%s' is not a time control such as 8+0.08 or 40/60", value);
}

#define APPEND(out, ...) \
    snprintf((out).text + strlen((out).text), sizeof(out).text - strlen((out).text), __VA_ARGS__)

LimitText limit_time_control(const Limit *limit) {
    if (!limit_has_clock(limit)) return (LimitText){"-"};
    LimitText out = {""};
    if (limit->period_moves) APPEND(out, "%" PRId64 "/", limit->period_moves);
    APPEND(out, "%.10g", (double)limit->base_ms / 1000);
    if (limit->increment_ms) APPEND(out, "+%.10g", (double)limit->increment_ms / 1000);
    return out;
}

LimitText limit_describe(const Limit *limit) {
    LimitText out = {""};
    if (limit->nodes) APPEND(out, "nodes=%" PRId64 " ", limit->nodes);
    if (limit->depth) APPEND(out, "depth=%" PRId64 " ", limit->depth);
    if (limit->movetime_ms) APPEND(out, "movetime=%" PRId64 " ", limit->movetime_ms);
    if (limit_has_clock(limit)) APPEND(out, "tc=%.60s ", limit_time_control(limit).text);
    if (*out.text) out.text[strlen(out.text) - 1] = '\0';
    return out;
}
