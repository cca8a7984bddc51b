/* identity.h: what ties a stored game to its source: its id, and a hash of each player's name. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { GAME_ID_SIZE = 64, PLAYER_UNKNOWN = 0 };

/* The source's id where it has one, and otherwise the game's number in its input, from 1. Zeroed,
 * it is no id yet, and a shard's writer then numbers the game. */
typedef struct {
    uint64_t number;         /* 0 for an id that is text. */
    char text[GAME_ID_SIZE]; /* Empty for an id that is a number. */
} GameId;

static inline void game_id_set_number(GameId *id, uint64_t number) {
    id->number = number;
    id->text[0] = '\0';
}

/* Plain digits become a number. Text that does not fit keeps its start and a hash of the whole. */
void game_id_set(GameId *id, const char *text, size_t length);
/* The id as users see it, which is either `buffer` or the id's own text. */
const char *game_id_text(const GameId *id, char buffer[GAME_ID_SIZE]);
uint64_t game_id_hash(const GameId *id);

/* Of a name without its letter case, spaces and backslashes; PLAYER_UNKNOWN for "" and "?". What
 * player_hash_to_text() wrote gives that hash back. */
uint32_t player_hash(const char *name, size_t length);
enum { PLAYER_TEXT_SIZE = 10 };
void player_hash_to_text(uint32_t hash, char text[PLAYER_TEXT_SIZE]); /* "#1a2b3c4d" or "?" */
