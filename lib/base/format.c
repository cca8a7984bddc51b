#include "base/format.h"

#include <math.h>
#include <stdio.h>

enum { UNIT_COUNT = 6 };

static ShortText format_scaled(double value, double step, const char *const units[UNIT_COUNT]) {
    int unit = 0;
    for (; fabs(value) >= 999.5 && unit < UNIT_COUNT - 1; unit++) value /= step;
    const double size = fabs(value);
    int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    if (unit == 0 && value == floor(value)) decimals = 0;
    ShortText out;
    snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, units[unit]);
    return out;
}

ShortText format_count(double count) {
    static const char *const units[UNIT_COUNT] = {"", "k", "M", "G", "T", "P"};
    return format_scaled(count, 1000, units);
}

ShortText format_bytes(double bytes) {
    static const char *const units[UNIT_COUNT] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    return format_scaled(bytes, 1024, units);
}

ShortText format_duration(double seconds) {
    ShortText out = {"?"};
    if (!(seconds >= 0 && seconds < 2e9)) return out;
    const int whole = (int)lround(seconds);
    if (seconds < 9.95)
        snprintf(out.text, sizeof out.text, "%.1fs", seconds);
    else if (whole < 60)
        snprintf(out.text, sizeof out.text, "%ds", whole);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%dm%02ds", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(out.text, sizeof out.text, "%dh%02dm", whole / 3600, whole / 60 % 60);
    else
        snprintf(out.text, sizeof out.text, "%dd%02dh", whole / 86400, whole / 3600 % 24);
    return out;
}

ShortText format_exact(uint64_t count) {
    ShortText out = {""};
    uint64_t unit = 1;
    while (count / unit >= 1000) unit *= 1000;
    int at = snprintf(out.text, sizeof out.text, "%u", (unsigned)(count / unit));
    while ((unit /= 1000) > 0)
        at += snprintf(out.text + at, sizeof out.text - (size_t)at, ",%03u",
                       (unsigned)(count / unit % 1000));
    return out;
}
