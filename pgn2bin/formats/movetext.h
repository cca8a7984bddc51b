/* movetext.h: a game of PGN, whether it comes from a PGN file or from a table's cell. */
#pragma once
#include "pgn2bin/formats/batch.h"

/* Reads the moves into `game`, and drops the labels that Lichess lists as wrong. For a fate that is
 * named, the verdict says where and why. */
Judgement movetext_read(ParseThread *worker, PgnCursor *cursor, const PgnTags *tags,
                        const GameInfo *info, bool may_be_lone, GameRecord *game,
                        PgnVerdict *verdict);
void movetext_report_unread(InputBatch *batch, uint64_t line, const PgnUnread *unread);
