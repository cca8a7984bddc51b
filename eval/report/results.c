#include "eval/report/results.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "match/ratings.h"

double result_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *result_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool result_is(const json_t *result, const char *kind) {
    return strcmp(result_text(result, "kind"), kind) == 0;
}

bool result_is_void(const json_t *result) { return json_is_true(json_object_get(result, "void")); }

static Status check(const json_t *result, Error *err) {
    const size_t players = json_array_size(json_object_get(result, "players"));
    if (result_number(result, "version") > RESULT_VERSION)
        return error_set(err, ERR_FORMAT, "has format version %.0f, and this program reads %d",
                         result_number(result, "version"), RESULT_VERSION);
    if (!(result_is(result, "match") || result_is(result, "tournament")) || players < 2)
        return error_set(err, ERR_FORMAT, "not the result of a match or a tournament");
    return players <= RATINGS_MAX_PLAYERS
               ? OK
               : error_set(err, ERR_LIMIT, "has more than %d players", RATINGS_MAX_PLAYERS);
}

Status result_read(const char *path, json_t **result, Error *err) {
    TRY(json_read_file(path, 256 * MIB, result, err));
    const Status status = error_prefix(err, check(*result, err), "%s", path);
    if (status != OK) json_decref(*result);
    return status;
}
