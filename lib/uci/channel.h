/* channel.h: lines to and from a child process, with a deadline on every wait and bounded memory.
 */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "uci/process.h"

enum { CHANNEL_MAX_LINE = 1 << 16 };

typedef enum {
    CHANNEL_LINE,
    CHANNEL_CLOSED,
    CHANNEL_TIMEOUT,
    CHANNEL_FLOOD, /* A line over CHANNEL_MAX_LINE, or more bytes than the caller allows. */
    CHANNEL_CANCELLED,
} ChannelEvent;

typedef struct {
    Process process;
    const atomic_bool *cancel; /* May be NULL. */
    Buffer outgoing;           /* Append whole lines, then call channel_flush. */
    size_t received;           /* Bytes from both of the child's streams; reset it at will. */
    char complaint[120];       /* The last line on the child's standard error. */
    bool errors_closed, overdue;
    size_t start, end;
    char incoming[CHANNEL_MAX_LINE];
} Channel;

/* Sends what the child takes now, and leaves the rest to channel_read. Never waits. */
void channel_flush(Channel *channel);
/* Waits for a line until deadline_s on the monotonic clock. *line has no line ending, and lasts
 * until the next call. */
ChannelEvent channel_read(Channel *channel, double deadline_s, size_t max_received, char **line);
