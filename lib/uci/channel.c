#include "uci/channel.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <unistd.h>

#include "base/clock.h"

enum { CANCEL_CHECK_MS = 100 };

static bool would_block(void) { return errno == EAGAIN || errno == EINTR; }

void channel_flush(Channel *channel) {
    Buffer *out = &channel->outgoing;
    if (out->size == 0) return;
    const ssize_t sent = write(channel->process.input, out->data, out->size);
    if (sent <= 0) return;
    memmove(out->data, out->data + sent, out->size - (size_t)sent);
    buffer_truncate(out, out->size - (size_t)sent);
}

static void read_errors(Channel *channel) {
    char text[4096];
    ssize_t size = read(channel->process.errors, text, sizeof text - 1);
    if (size == 0 || (size < 0 && !would_block())) channel->errors_closed = true;
    if (size > 0) channel->received += (size_t)size;
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r')) size--;
    if (size <= 0) return;
    text[size] = '\0';
    const char *newline = strrchr(text, '\n');
    snprintf(channel->complaint, sizeof channel->complaint, "%.*s",
             (int)sizeof channel->complaint - 1, newline ? newline + 1 : text);
}

/* False at the end of the output. */
static bool read_output(Channel *channel) {
    const ssize_t size = read(channel->process.output, channel->incoming + channel->end,
                              sizeof channel->incoming - channel->end);
    if (size <= 0) return size < 0 && would_block();
    channel->end += (size_t)size;
    channel->received += (size_t)size;
    return true;
}

/* Moves whatever can move within wait_ms. False at the end of the output. */
static bool exchange(Channel *channel, int wait_ms) {
    struct pollfd fds[] = {
        {.fd = channel->process.output, .events = POLLIN},
        {.fd = channel->errors_closed ? -1 : channel->process.errors, .events = POLLIN},
        {.fd = channel->outgoing.size ? channel->process.input : -1, .events = POLLOUT},
    };
    int ready = poll(fds, 3, wait_ms);
    /* Its last words may have come since that look. */
    if (ready == 0 && process_has_ended(&channel->process) && (ready = poll(fds, 2, 0)) == 0)
        return false;
    if (ready <= 0) return true;
    if (fds[2].revents) channel_flush(channel);
    if (fds[1].revents) read_errors(channel);
    return !fds[0].revents || read_output(channel);
}

/* Without a whole line, moves the part that there is to the front. */
static char *take_line(Channel *channel) {
    char *line = channel->incoming + channel->start;
    char *newline = memchr(line, '\n', channel->end - channel->start);
    if (!newline) {
        channel->end -= channel->start;
        channel->start = 0;
        memmove(channel->incoming, line, channel->end);
        return NULL;
    }
    channel->start = (size_t)(newline + 1 - channel->incoming);
    *newline = '\0';
    if (newline > line && newline[-1] == '\r') newline[-1] = '\0';
    return line;
}

ChannelEvent channel_read(Channel *channel, double deadline_s, size_t max_received, char **line) {
    while (!(*line = take_line(channel))) {
        if (channel->end == sizeof channel->incoming || channel->received > max_received)
            return CHANNEL_FLOOD;
        if (channel->cancel && *channel->cancel) return CHANNEL_CANCELLED;
        const double left_ms = (deadline_s - clock_now_s()) * 1000;
        if (left_ms <= 0 && channel->overdue) return CHANNEL_TIMEOUT;
        /* One last look past the deadline: it may be we who were kept waiting for a core. */
        channel->overdue = left_ms <= 0;
        if (!exchange(channel, (int)ceil(fmax(0, fmin(left_ms, CANCEL_CHECK_MS)))))
            return CHANNEL_CLOSED;
    }
    return CHANNEL_LINE;
}
