#include "shard/block.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

Status shard_read_at(int fd, void *out, size_t size, uint64_t offset, Error *err) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return error_errno(err, "cannot read");
        if (got == 0)
            return error_set(err, ERR_FORMAT, "the shard is cut short at byte %" PRIu64,
                             offset + done);
        done += (size_t)got;
    }
    return OK;
}

Status block_damaged(const Block *block, const char *cause, Error *err) {
    return error_set(err, ERR_FORMAT,
                     "%s: the block at byte %" PRIu64 " is damaged (%s); convert or copy it again",
                     dataset_file_path(block->dataset, block->place->file), block->place->offset,
                     cause);
}

Status block_load(Block *block, const Dataset *dataset, size_t index, Error *err) {
    const BlockPlace *place = dataset_block(dataset, index);
    const char *path = dataset_file_path(dataset, place->file);
    block->dataset = dataset;
    block->place = place;
    block->size = block->at = 0;
    block->last_number = place->number_before;
    /* Opened anew for each block, so that a data set may have more shards than we may hold open. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return error_errno(err, "%s: cannot open", path);
    const Status status = shard_read_at(fd, block->bytes, place->bytes, place->offset, err);
    close(fd);
    TRY(error_prefix(err, status, "%s", path));
    if (shard_checksum(block->bytes, place->bytes) != place->checksum)
        return block_damaged(block, "wrong checksum", err);
    block->size = place->bytes;
    return OK;
}

Status block_next_game(Block *block, StoredGame *game, Error *err) {
    if (!stored_game_parse_next(block->bytes + block->at, block->size - block->at,
                                &block->last_number, game))
        return block_damaged(block, "a game is malformed", err);
    block->at += game->size;
    if (block->filter) position_filter_apply(block->filter, game, block->hidden);
    return OK;
}

Status block_next_samples(Block *block, void *samples, size_t stride, size_t *count, Error *err) {
    StoredGame game;
    *count = 0;
    TRY(block_next_game(block, &game, err));
    return stored_game_to_samples(&game, samples, stride, count)
               ? OK
               : block_damaged(block, "a game cannot be replayed", err);
}
