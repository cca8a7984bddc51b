/* spool.h: games held back in a nameless file until the whole input has been seen, and with them
 * the later copies whose labels they are to gain. Memory is 16 bytes for each such copy. */
#pragma once
#include <stdio.h>

#include "pgn2bin/formats/batch.h"

typedef struct {
    Judgement judgement;
    uint64_t rank; /* For the balance. */
    uint32_t size;
    uint32_t is_copy;
} SpooledGame;

typedef struct Spool Spool;

/* The file lies in `folder`, or in $TMPDIR if that is NULL. */
MUST_CHECK Status spool_open(const char *folder, Spool **out, Error *err);
void spool_close(Spool *spool); /* Accepts NULL. */
MUST_CHECK Status spool_add(Spool *spool, SpooledGame entry, const StoredGame *game, Error *err);
/* After the last is added: the next game that is no copy, valid until the next call. It shows a
 * position if any of its copies does, with the labels of whichever has most. */
MUST_CHECK Status spool_next(Spool *spool, SpooledGame *entry, StoredGame *game, bool *found,
                             Error *err);
