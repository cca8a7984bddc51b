#include "base/number_list.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"

#define MAX_COUNT 1e15
enum { MAX_FIELDS = 8 };

static int count_fields(const char *text) {
    int fields = 1;
    for (; *text; text++) fields += *text == ',';
    return fields;
}

Status parse_real_list(const char *option, const char *form, const char *text, double *out,
                       Error *err) {
    const int fields = count_fields(form);
    bool valid = count_fields(text) == fields;
    const char *at = text;
    for (int i = 0; i < fields && valid; i++) {
        char field[64];
        at += strspn(at, " ");
        const int length = (int)strcspn(at, ",");
        valid = snprintf(field, sizeof field, "%.*s", length, at) < (int)sizeof field &&
                parse_double(field, &out[i]);
        at += length + (at[length] == ',');
    }
    return valid ? OK
                 : error_set(err, ERR_USAGE, "--%s takes the numbers %s, not '%s'", option, form,
                             text);
}

Status parse_count_list(const char *option, const char *form, const char *text, int64_t *out,
                        Error *err) {
    double values[MAX_FIELDS] = {0};
    TRY(parse_real_list(option, form, text, values, err));
    for (int i = 0; i < count_fields(form); i++) {
        if (values[i] < 0 || values[i] > MAX_COUNT || values[i] != floor(values[i]))
            return error_set(err, ERR_USAGE, "--%s takes whole numbers from 0 to 10^15, not '%s'",
                             option, text);
        out[i] = (int64_t)values[i];
    }
    return OK;
}
