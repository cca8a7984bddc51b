/* Takes the place of tablebase.c in a build without Fathom. No path can be set, so nothing probes.
 */
#include "search/tablebase.h"

Status tablebase_switch(const char *old_path, const char *new_path, Error *err) {
    (void)old_path;
    if (!*new_path) return OK;
    return error_set(err, ERR_UNSUPPORTED,
                     "SyzygyPath: tablebases are not in this build; install libfathom-dev "
                     "(scripts/install-deps does) and run make again");
}

void tablebase_release(const char *path) { (void)path; }

int tablebase_max_pieces(void) { return 0; }

TablebaseResult tablebase_probe(const Board *board) {
    (void)board;
    return TABLEBASE_UNKNOWN;
}

TablebaseResult tablebase_filter_root(const Game *game, MoveList *moves) {
    (void)game, (void)moves;
    return TABLEBASE_UNKNOWN;
}
