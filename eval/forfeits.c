#include "eval/forfeits.h"

#include <inttypes.h>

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
