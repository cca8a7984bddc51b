#include "search/tablebase.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <tbprobe.h>

#include "base/file.h"
#include "search/options.h"

/* While a win is this many plies or less from the last zeroing move, the search picks the way. */
enum { UNHURRIED_PLIES = 60 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char loaded_path[SEARCH_PATH_SIZE];
static int users;

/* A table starts with its kind's mark, and is whole blocks of 64 bytes plus a checksum of 16. */
static Status check_file(const char *path, const char mark[4], Error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return error_errno(err, "%s", path);
    char start[4];
    struct stat info;
    const bool is_whole = fread(start, 1, 4, file) == 4 && memcmp(start, mark, 4) == 0 &&
                          fstat(fileno(file), &info) == 0 && info.st_size % 64 == 16;
    fclose(file);
    if (is_whole) return OK;
    return error_set(err, ERR_FORMAT, "%s is not a whole Syzygy table; download it again", path);
}

static Status check_entry(const char *folder, const char *name, int *tables, Error *err) {
    const bool has_results = path_has_suffix(name, ".rtbw");
    if (name[0] != 'K' || !(has_results || path_has_suffix(name, ".rtbz"))) return OK;
    *tables += has_results;
    Path path;
    TRY(path_format(&path, err, "%s/%s", folder, name));
    return check_file(path.text, has_results ? "\x71\xe8\x23\x5d" : "\xd7\x66\x0c\xa5", err);
}

static Status check_folder(const char *folder, int *tables, Error *err) {
    DIR *listing = opendir(folder);
    if (!listing) return error_errno(err, "%s", folder);
    Status status = OK;
    for (const struct dirent *entry; status == OK && (entry = readdir(listing));)
        status = check_entry(folder, entry->d_name, tables, err);
    closedir(listing);
    return status;
}

static Status load(const char *path, Error *err) {
    char folders[SEARCH_PATH_SIZE], *rest = folders;
    snprintf(folders, sizeof folders, "%s", path);
    int tables = 0;
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder) TRY(check_folder(folder, &tables, err));
    if (tables == 0) return error_set(err, ERR_FORMAT, "%s holds no .rtbw file", path);
    if (!tb_init(path)) return error_set(err, ERR_IO, "%s: Fathom cannot load the tables", path);
    snprintf(loaded_path, sizeof loaded_path, "%s", path);
    return OK;
}

Status tablebase_switch(const char *old_path, const char *new_path, Error *err) {
    if (strcmp(old_path, new_path) == 0) return OK;
    pthread_mutex_lock(&lock);
    const int others = users - (*old_path != '\0');
    Status status = OK;
    if (*new_path && others == 0)
        status = load(new_path, err);
    else if (*new_path && strcmp(new_path, loaded_path) != 0)
        status = error_set(err, ERR_UNSUPPORTED, "this process already uses %s", loaded_path);
    if (status == OK) users = others + (*new_path != '\0');
    pthread_mutex_unlock(&lock);
    return error_prefix(err, status, "SyzygyPath");
}

void tablebase_release(const char *path) {
    pthread_mutex_lock(&lock);
    users -= *path != '\0';
    pthread_mutex_unlock(&lock);
}

int tablebase_max_pieces(void) { return (int)TB_LARGEST; }

static bool is_covered(const Board *b) {
    return !b->castling && bb_count(board_occupied(b)) <= tablebase_max_pieces();
}

static TablebaseResult result_of(unsigned wdl) {
    if (wdl == TB_RESULT_FAILED) return TABLEBASE_UNKNOWN;
    if (wdl == TB_WIN) return TABLEBASE_WIN;
    return wdl == TB_LOSS ? TABLEBASE_LOSS : TABLEBASE_DRAW;
}

/* The position as each of Fathom's calls takes it. */
#define FATHOM_POSITION(b)                                                                  \
    (b)->by_color[WHITE], (b)->by_color[BLACK], (b)->by_type[KING], (b)->by_type[QUEEN],    \
        (b)->by_type[ROOK], (b)->by_type[BISHOP], (b)->by_type[KNIGHT], (b)->by_type[PAWN], \
        (b)->halfmove_clock, 0, (b)->en_passant == NO_SQUARE ? 0 : (b)->en_passant,         \
        (b)->side == WHITE

TablebaseResult tablebase_probe(const Board *board) {
    if (board->halfmove_clock != 0 || !is_covered(board)) return TABLEBASE_UNKNOWN;
    pthread_mutex_lock(&lock);
    const unsigned wdl = tb_probe_wdl(FATHOM_POSITION(board));
    pthread_mutex_unlock(&lock);
    return result_of(wdl);
}

static bool has_repeated(const Game *game) {
    const size_t first = game->plies - MIN(game->plies, game_board(game)->halfmove_clock);
    for (size_t later = first + 4; later <= game->plies; later++)
        for (size_t earlier = first; earlier + 4 <= later; earlier++)
            if (game->hashes[earlier] == game->hashes[later]) return true;
    return false;
}

static unsigned find_result(const unsigned *results, Move move) {
    const unsigned promotes = move_kind(move) == MOVE_PROMOTION ? KING - move_promotion(move) : 0;
    for (; *results != TB_RESULT_FAILED; results++)
        if ((Square)TB_GET_FROM(*results) == move_from(move) &&
            (Square)TB_GET_TO(*results) == move_to(move) && TB_GET_PROMOTES(*results) == promotes)
            break;
    return *results;
}

/* Higher is better. Wins rank alike within `spare_plies`, and by their speed beyond that. */
static int rank_move(const Board *board, Move move, unsigned result, int spare_plies) {
    const int plies = (int)TB_GET_DTZ(result), rank = (int)TB_GET_WDL(result) * 10000;
    if (TB_GET_WDL(result) != TB_WIN) return rank;
    return rank - (move_mates(board, move) || plies <= spare_plies ? 0 : plies);
}

TablebaseResult tablebase_filter_root(const Game *game, MoveList *moves) {
    const Board *board = game_board(game);
    if (!is_covered(board) || board->halfmove_clock >= 100) return TABLEBASE_UNKNOWN;
    unsigned results[TB_MAX_MOVES];
    pthread_mutex_lock(&lock);
    const unsigned found = tb_probe_root(FATHOM_POSITION(board), results);
    pthread_mutex_unlock(&lock);
    if (found == TB_RESULT_FAILED) return TABLEBASE_UNKNOWN;

    const int spare_plies = has_repeated(game) ? 0 : UNHURRIED_PLIES - board->halfmove_clock;
    MoveList kept = {.count = 0};
    int best_rank = -1;
    unsigned best_wdl = TB_RESULT_FAILED;
    for (int i = 0; i < moves->count; i++) {
        const unsigned result = find_result(results, moves->moves[i]);
        if (result == TB_RESULT_FAILED) return TABLEBASE_UNKNOWN;
        const int rank = rank_move(board, moves->moves[i], result, spare_plies);
        if (rank < best_rank) continue;
        if (rank > best_rank) kept.count = 0;
        best_rank = rank;
        best_wdl = TB_GET_WDL(result);
        kept.moves[kept.count++] = moves->moves[i];
    }
    *moves = kept;
    return result_of(best_wdl);
}
