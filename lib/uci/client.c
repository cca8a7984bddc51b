#include "uci/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parse.h"
#include "uci/channel.h"
#include "uci/lines.h"

enum { READY_TIMEOUT_MS = 30000, STOP_GRACE_MS = 1000, EXIT_GRACE_MS = 500, MAX_OPTIONS = 4096 };
#define MAX_REPLY_BYTES (32 * MIB)
#define SUSPICIOUS_REPLY_BYTES MIB

struct UciClient {
    char label[200], name[128];
    char main_line[512]; /* The last `info` with a score. No other is worth parsing. */
    char reported[256];  /* The first error that the engine has told of, or "". */
    int64_t ready_timeout_ms;
    UciFault fault;
    bool chess960;
    UciOption *options;
    size_t option_count, option_capacity;
    Channel channel;
};

static Status send_queued(UciClient *client, Error *err) {
    if (client->channel.process.pid == 0)
        return error_set(err, ERR_IO, "%s: the engine is gone", client->label);
    TRY(buffer_status(&client->channel.outgoing, err));
    client->fault = UCI_NO_FAULT;
    channel_flush(&client->channel);
    return OK;
}

static Status send_line(UciClient *client, const char *line, Error *err) {
    buffer_printf(&client->channel.outgoing, "%s\n", line);
    return send_queued(client, err);
}

/* Ends the engine, and says what it did in place of sending `word`. */
static Status give_up(UciClient *client, ChannelEvent event, const char *word, int64_t timeout_ms,
                      Error *err) {
    Channel *channel = &client->channel;
    char fate[32] = "";
    process_end(&channel->process, event == CHANNEL_CLOSED ? EXIT_GRACE_MS : 0, fate, sizeof fate);
    if (event == CHANNEL_CANCELLED) return error_set(err, ERR_IO, "%s: cancelled", client->label);
    const char *said = *client->reported ? client->reported : channel->complaint;
    if (event == CHANNEL_CLOSED) {
        client->fault = UCI_CRASHED;
        return error_set(err, ERR_IO, "%s: ended (%s) before sending %s%s%s", client->label, fate,
                         word, *said ? ", and said: " : "", said);
    }
    if (event == CHANNEL_FLOOD || channel->received > SUSPICIOUS_REPLY_BYTES) {
        client->fault = UCI_FLOODED;
        return error_set(err, ERR_LIMIT, "%s: flooded its output and sent no %s", client->label,
                         word);
    }
    client->fault = UCI_STALLED;
    return error_set(err, ERR_TIMEOUT, "%s: sent no %s within %" PRId64 " ms%s%s", client->label,
                     word, timeout_ms, *client->reported ? ", and said: " : "", client->reported);
}

static void note_error(UciClient *client, const char *line) {
    const char *text = uci_error_text(line);
    if (!text || *client->reported) return;
    snprintf(client->reported, sizeof client->reported, "%s", text);
    for (char *c = client->reported; *c; c++)
        if ((unsigned char)*c < ' ') *c = ' ';
}

/* An engine that has told of an error is not playing as it was asked to, whatever it answers. */
static Status check_no_error(UciClient *client, UciFault fault, Error *err) {
    if (!*client->reported) return OK;
    client->fault = fault;
    process_end(&client->channel.process, 0, NULL, 0);
    return error_set(err, ERR_FORMAT, "%s: reported %s", client->label, client->reported);
}

static void note_introduction(UciClient *client, const char *line) {
    const char *rest = uci_after_word(line, "id");
    if (rest && (rest = uci_after_word(rest, "name")))
        snprintf(client->name, sizeof client->name, "%s", rest);
    rest = uci_after_word(line, "option");
    if (rest && client->option_count < MAX_OPTIONS &&
        array_reserve(&client->options, &client->option_capacity, client->option_count + 1,
                      sizeof(UciOption), NULL) == OK)
        client->option_count += uci_read_option(rest, &client->options[client->option_count]);
}

/* Reads up to a line that starts with `word`. `reply` is given during a search. */
static ChannelEvent read_until(UciClient *client, const char *word, int64_t timeout_ms,
                               UciReply *reply) {
    const double deadline_s = clock_now_s() + (double)timeout_ms / 1000;
    for (;;) {
        char *line;
        const ChannelEvent event =
            channel_read(&client->channel, deadline_s, MAX_REPLY_BYTES, &line);
        if (event != CHANNEL_LINE) return event;
        const char *rest = uci_after_word(line, word);
        if (rest) {
            if (reply) uci_read_bestmove(rest, reply);
            if (reply) uci_read_info(client->main_line, reply);
            client->main_line[0] = 0;
            client->channel.received = 0;
            return CHANNEL_LINE;
        }
        note_error(client, line);
        if (!reply)
            note_introduction(client, line);
        else if ((rest = uci_after_word(line, "info")) && uci_is_main_line(rest))
            *(char *)mempcpy(client->main_line, rest, strnlen(rest, sizeof client->main_line - 1)) =
                '\0';
    }
}

static Status ask(UciClient *client, const char *question, const char *answer, Error *err) {
    TRY(send_line(client, question, err));
    const ChannelEvent event = read_until(client, answer, client->ready_timeout_ms, NULL);
    if (event == CHANNEL_LINE) return OK;
    return give_up(client, event, answer, client->ready_timeout_ms, err);
}

Status uci_open(const char *command, const UciSettings *settings, UciClient **out, Error *err) {
    *out = NULL;
    UciClient *client = calloc(1, sizeof *client);
    if (!client) return error_no_memory(err);
    const UciSettings given = settings ? *settings : (UciSettings){0};
    snprintf(client->label, sizeof client->label, "%s", command);
    client->ready_timeout_ms = given.ready_timeout_ms ? given.ready_timeout_ms : READY_TIMEOUT_MS;
    client->channel.cancel = given.cancel;
    Status status = process_start(command, &client->channel.process, err);
    if (status == OK) status = ask(client, "uci", "uciok", err);
    if (status == OK)
        *out = client;
    else
        uci_close(client);
    return status;
}

void uci_close(UciClient *client) {
    if (!client) return;
    const bool was_asked = send_line(client, "quit", NULL) == OK;
    process_end(&client->channel.process, was_asked ? EXIT_GRACE_MS : 0, NULL, 0);
    buffer_free(&client->channel.outgoing);
    free(client->options);
    free(client);
}

const char *uci_name(const UciClient *client) { return client->name; }
UciFault uci_fault(const UciClient *client) { return client->fault; }
pid_t uci_process_group(const UciClient *client) { return client->channel.process.guard; }

static const UciOption *find_option(const UciClient *client, const char *name) {
    for (size_t i = 0; i < client->option_count; i++)
        if (strcasecmp(client->options[i].name, name) == 0) return &client->options[i];
    return NULL;
}

/* May replace *value with UCI's own spelling of it. */
static Status check_value(const UciOption *option, const char **value, Error *err) {
    const char *text = *value ? *value : "";
    int64_t number;
    bool flag;
    if (strpbrk(text, "\r\n")) return error_set(err, ERR_USAGE, "a value must be one line");
    if (option->type == UCI_OPTION_SPIN &&
        !(parse_i64(text, &number) && number >= option->min && number <= option->max))
        return error_set(err, ERR_USAGE, "'%s' is not a whole number from %" PRId64 " to %" PRId64,
                         text, option->min, option->max);
    if (option->type != UCI_OPTION_CHECK) return OK;
    if (!parse_bool(text, &flag))
        return error_set(err, ERR_USAGE, "'%s' is not true or false", text);
    *value = flag ? "true" : "false";
    return OK;
}

Status uci_set_option(UciClient *client, const char *name, const char *value, Error *err) {
    const UciOption *option = find_option(client, name);
    if (!option)
        return error_set(
            err, ERR_USAGE, "%s: the engine has no option '%s'%s", client->label, name,
            strncmp(client->name, "Lc0", 3) == 0 ? "; with --show-hidden, lc0 lists more" : "");
    TRY(error_prefix(err, check_value(option, &value, err), "%s: %s", client->label, option->name));
    if (value && strcasecmp(name, "UCI_Chess960") == 0)
        client->chess960 = strcmp(value, "true") == 0;
    buffer_printf(&client->channel.outgoing, "setoption name %s%s%s\n", option->name,
                  value ? " value " : "", value ? value : "");
    return send_queued(client, err);
}

Status uci_new_game(UciClient *client, Error *err) {
    TRY(ask(client, "ucinewgame\nisready", "readyok", err));
    return check_no_error(client, UCI_NO_FAULT, err);
}

Status uci_go(UciClient *client, const UciPosition *position, const UciLimits *limits, Error *err) {
    if (position->chess960 != client->chess960)
        TRY(uci_set_option(client, "UCI_Chess960", position->chess960 ? "true" : "false", err));
    uci_write_search(&client->channel.outgoing, position, limits);
    return send_queued(client, err);
}

Status uci_wait(UciClient *client, int64_t timeout_ms, UciReply *reply, Error *err) {
    *reply = (UciReply){0};
    TRY(send_queued(client, err));
    ChannelEvent event = read_until(client, "bestmove", timeout_ms, reply);
    if (event == CHANNEL_LINE) return check_no_error(client, UCI_CRASHED, err);
    if (event == CHANNEL_TIMEOUT) {
        TRY(send_line(client, "stop", err));
        event = read_until(client, "bestmove", STOP_GRACE_MS, reply);
    }
    if (event != CHANNEL_LINE) return give_up(client, event, "bestmove", timeout_ms, err);
    TRY(check_no_error(client, UCI_CRASHED, err));
    client->fault = UCI_LATE;
    return error_set(err, ERR_TIMEOUT, "%s: took over %" PRId64 " ms for a move", client->label,
                     timeout_ms);
}
