#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool parse_i64(const char *text, int64_t *out) {
    if (isspace((unsigned char)*text)) return false;
    char *end = NULL;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0') return false;
    *out = value;
    return true;
}

bool parse_u64(const char *text, uint64_t *out) {
    if (!isdigit((unsigned char)*text)) return false;
    char *end = NULL;
    errno = 0;
    const unsigned long long value = strtoull(text, &end, 10);
    if (errno != 0 || *end != '\0') return false;
    *out = value;
    return true;
}

/* Returns what follows the decimal number that text starts with, or NULL. */
static const char *scan_double(const char *text, double *out) {
    char *end = NULL;
    *out = strtod(text, &end);
    const size_t decimal_length = strspn(text, "+-.0123456789eE");
    return end == text || (size_t)(end - text) > decimal_length || !isfinite(*out) ? NULL : end;
}

bool parse_double(const char *text, double *out) {
    double value = 0;
    const char *rest = scan_double(text, &value);
    if (!rest || *rest != '\0') return false;
    *out = value;
    return true;
}

bool parse_bool(const char *text, bool *out) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *out = i % 2 == 1;
        return true;
    }
    return false;
}

/* The bound, some 30,000 years, lets callers hold any duration as whole microseconds. */
static bool store_seconds(double value, double *seconds) {
    if (value > 1e12) return false;
    *seconds = value;
    return true;
}

static bool parse_clock_time(const char *text, double *seconds) {
    double total = 0;
    for (int field = 0; field < 3; field++) {
        double value = 0;
        text = scan_double(text, &value);
        if (!text || value < 0 || (field > 0 && value >= 60)) return false;
        if (*text++ != (field < 2 ? ':' : '\0')) return false;
        total = total * 60 + value;
    }
    return store_seconds(total, seconds);
}

bool parse_duration(const char *text, double *seconds) {
    if (strchr(text, ':')) return parse_clock_time(text, seconds);
    static const char *const units[] = {"", "s", "m", "h", "d", NULL};
    static const double unit_seconds[] = {1, 1, 60, 3600, 86400};
    double value = 0;
    const char *rest = scan_double(text, &value);
    const int unit = rest ? parse_choice(rest, units) : -1;
    return unit >= 0 && value >= 0 && store_seconds(value * unit_seconds[unit], seconds);
}

int parse_choice(const char *text, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0) return i;
    return -1;
}

bool text_is_near(const char *text, int length, const char *word) {
    enum { MAX_LENGTH = 63 };
    const int word_length = (int)strlen(word);
    if (word_length > MAX_LENGTH || length > MAX_LENGTH) return false;
    int distance[MAX_LENGTH + 1] = {0}; /* One row of the edit-distance table. */
    for (int j = 0; j <= word_length; j++) distance[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = distance[0];
        distance[0] = i;
        for (int j = 1; j <= word_length; j++) {
            const int differs =
                tolower((unsigned char)text[i - 1]) != tolower((unsigned char)word[j - 1]);
            const int replaced = diagonal + differs;
            diagonal = distance[j];
            distance[j] = MIN(replaced, MIN(distance[j], distance[j - 1]) + 1);
        }
    }
    return distance[word_length] <= (word_length > 4 ? 2 : 1);
}
