#include "eval/forfeits.h"

#include <inttypes.h>

enum { MAX_FAULTS_PCT = 5 };

bool forfeits_are_allowed;

void forfeits_print(const Entrant *culprit, const int64_t counts[FORFEIT_COUNT]) {
    for (int cause = FORFEIT_NONE + 1; cause < FORFEIT_COUNT; cause++)
        if (counts[cause])
            printf("Forfeits  %" PRId64 " (%s) by %s\n", counts[cause], forfeit_names[cause],
                   culprit->name);
}

json_t *forfeits_json(const int64_t counts[FORFEIT_COUNT]) {
    json_t *object = json_object();
    for (int cause = FORFEIT_NONE + 1; cause < FORFEIT_COUNT; cause++)
        if (counts[cause])
            json_object_set_new(object, forfeit_names[cause], json_integer(counts[cause]));
    return object;
}

int64_t forfeits_faults(const Entrant *culprit, const int64_t counts[FORFEIT_COUNT]) {
    int64_t faults = 0;
    for (int cause = FORFEIT_NONE + 1; cause < FORFEIT_COUNT; cause++)
        if (cause != FORFEIT_TIME || !limit_is_timed(&culprit->limit)) faults += counts[cause];
    return faults;
}

int64_t forfeits_faults_in_match(const Entrant *first, const Entrant *second,
                                 const MatchResult *result) {
    return forfeits_faults(first, result->forfeits[0]) +
           forfeits_faults(second, result->forfeits[1]);
}

Status forfeits_check(int64_t faults, int64_t total, const char *things, Error *err) {
    if (forfeits_are_allowed || 100 * faults <= MAX_FAULTS_PCT * total) return OK;
    return error_set(err, ERR_FORMAT,
                     "%" PRId64 " of %" PRId64
                     " %s were forfeited by an engine's fault, which is over %d%%, so "
                     "there is no result; mend the engine, or pass --allow-forfeits",
                     faults, total, things, MAX_FAULTS_PCT);
}
