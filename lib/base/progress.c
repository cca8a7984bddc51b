#include "base/progress.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/format.h"
#include "base/log.h"

enum { BAR_COLUMNS = 16, DEFAULT_COLUMNS = 80 };
static const double terminal_interval_s = 0.1, log_interval_s = 10;

static void schedule_draw(Progress *p) {
    p->next_draw_s = clock_now_s() + (p->on_terminal ? terminal_interval_s : log_interval_s);
}

Progress progress_start(const char *label, const char *unit, double done, double total) {
    Progress p = {.label = label,
                  .unit = unit,
                  .total = total,
                  .first_done = done,
                  .start_s = clock_now_s(),
                  .on_terminal = log_is_terminal(stderr)};
    schedule_draw(&p);
    return p;
}

bool progress_due(const Progress *p) { return clock_now_s() >= p->next_draw_s; }

static size_t terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : DEFAULT_COLUMNS;
}

static void append_bar(Buffer *line, double share) {
    buffer_puts(line, " [");
    for (int i = 0; i < BAR_COLUMNS; i++) buffer_putc(line, i < share * BAR_COLUMNS ? '#' : '.');
    buffer_putc(line, ']');
}

static void describe(const Progress *p, double done, Buffer *line) {
    const double rate = (done - p->first_done) / (clock_now_s() - p->start_s);
    buffer_puts(line, p->label);
    if (p->total > 0) {
        const double share = CLAMP(done / p->total, 0, 1);
        if (p->on_terminal) append_bar(line, share);
        buffer_printf(line, " %d%%", (int)(100 * share));
    }
    if (strcmp(p->unit, "bytes") == 0)
        buffer_printf(line, "  %s, %s/s", format_bytes(done).text, format_bytes(rate).text);
    else
        buffer_printf(line, "  %s %s, %s/s", format_count(done).text, p->unit,
                      format_count(rate).text);
    if (p->total > done && rate > 0)
        buffer_printf(line, ", %s left", format_duration((p->total - done) / rate).text);
}

void progress_update(Progress *p, double done, const char *detail) {
    if (!progress_due(p)) return;
    schedule_draw(p);
    Buffer line = {0};
    describe(p, done, &line);
    if (detail) buffer_printf(&line, "  %s", detail);
    if (p->on_terminal) {
        /* A line that wraps could not be erased. */
        const size_t room = terminal_columns() - 1;
        buffer_truncate(&line, MIN(line.size, room));
        log_status_line(buffer_text(&line));
    } else {
        log_info("%s", buffer_text(&line));
    }
    buffer_free(&line);
}

void progress_finish(Progress *p) {
    if (p->on_terminal) log_status_line("");
}
