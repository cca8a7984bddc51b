#include "chess/time_control.h"

#include <string.h>

enum { MAX_BASE_MINUTES = 180, FIRST_CLOCK_REACH = 256, MAX_MOVES_A_PERIOD = 299 };

static void set_times(GameInfo *info, long base_s, long increment_s) {
    static const long below_s[] = {30, 180, 480, 1500, 86400};
    info->speed = SPEED_ULTRABULLET;
    for (size_t i = 0; i < COUNT_OF(below_s); i++)
        info->speed += base_s + 40 * increment_s >= below_s[i];
    info->base_s = (uint16_t)MIN(base_s, TIME_UNKNOWN - 1);
    info->increment_s = (uint16_t)MIN(increment_s, TIME_UNKNOWN - 1);
}

/* In thousandths; negative if there is no number. */
static long take_amount(TextSpan *text) {
    *text = span_trim(*text);
    const long whole = span_take_number(text);
    const long amount = 1000 * whole + (span_take(text, '.') ? span_take_fraction(text) : 0);
    *text = span_trim(*text);
    return whole < 0 ? -1 : amount;
}

/* The seconds in the unit that the text starts with, or 0. */
static long take_unit(TextSpan *text) {
    static const struct {
        const char *word;
        long seconds;
    } units[] = {{"mo", 0}, {"m", 60}, {"''", 1},   {"'", 60},   {"|", 60},
                 {"s", 1},  {"\"", 1}, {"\\\"", 1}, {"h", 3600}, {"day", 86400}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (span_take_prefix(text, units[i].word)) return units[i].seconds;
    return 0;
}

/* After a base with a unit: the first amount in seconds, or a bare one that ends the text. */
static long find_increment(TextSpan text) {
    while (text.length > 0) {
        const long amount = take_amount(&text);
        if (amount >= 0 && (text.length == 0 || take_unit(&text) == 1)) return amount / 1000;
        if (amount < 0 && text.length > 0) text = (TextSpan){text.text + 1, text.length - 1};
    }
    return 0;
}

void time_control_parse(TextSpan text, int base_unit_s, GameInfo *info) {
    text = span_trim(text);
    if (span_take_prefix(&text, "g/")) base_unit_s = 60;
    long base = take_amount(&text), increment = 0;
    if (base < 0) return;
    if (span_take(&text, '/')) {
        const long second = take_amount(&text);
        if (second < 0) return;
        if (base <= 1000 * MAX_MOVES_A_PERIOD || second > base) base = second;
    }
    const long unit_s = text.length > 0 && text.text[0] != '+' ? take_unit(&text) : 0;
    if (unit_s > 0) {
        set_times(info, base * unit_s / 1000, find_increment(text));
        return;
    }
    if (span_take(&text, '+')) increment = take_amount(&text);
    if (increment >= 0 && (text.length == 0 || text.text[0] == ':'))
        set_times(info, base * base_unit_s / 1000, increment / 1000);
}

Speed speed_of_event(TextSpan event) {
    for (Speed speed = SPEED_ULTRABULLET; speed < SPEED_COUNT; speed++) {
        TextSpan rest = event;
        if (span_take_prefix(&rest, speed_name(speed)) && span_is(rest, " game")) return speed;
    }
    /* Lichess's other classes have changed over the years, and those games have a TimeControl. */
    return span_contains(event, "correspondence") ? SPEED_CORRESPONDENCE : SPEED_UNKNOWN;
}

static bool has_no_unit(TextSpan text) {
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.text[i]) && !strchr("+/: ", text.text[i])) return false;
    return text.length > 0;
}

/* Only one with hours, minutes and seconds, as "1:30" could be either pair. */
static long first_clock_s(TextSpan movetext) {
    const size_t reach = MIN(movetext.length, FIRST_CLOCK_REACH);
    const char *next_game = memmem(movetext.text, reach, "\n\n[", 3);
    const char *end = next_game ? next_game : movetext.text + reach;
    const char *command = memmem(movetext.text, (size_t)(end - movetext.text), "[%clk", 5);
    if (!command) return -1;
    TextSpan rest = {command + 5, (size_t)(end - command - 5)};
    int parts;
    const uint16_t clock_s = pgn_parse_clock(span_take_until(&rest, "]"), &parts);
    return parts == 3 && clock_s != CLOCK_UNKNOWN ? clock_s : -1;
}

void time_control_settle(const PgnTags *tags, TextSpan movetext, GameInfo *info) {
    const long base = info->base_s, increment_s = info->increment_s;
    if (base == 0 || base > MAX_BASE_MINUTES || pgn_lichess_id(tags->value[TAG_SITE]).length > 0 ||
        !has_no_unit(tags->value[TAG_TIME_CONTROL]) ||
        speed_of_event(tags->value[TAG_EVENT]) == info->speed)
        return;
    const long clock_s = first_clock_s(movetext);
    /* Only servers give a UTCDate, and they keep to the standard. */
    const bool is_odd = (base <= 10 || (increment_s >= 2 && base <= 10 * increment_s)) &&
                        tags->value[TAG_UTC_DATE].length == 0;
    if (clock_s < 0 ? !is_odd : clock_s <= 2 * (base + increment_s) + 15) return;
    if (clock_s >= 15 * base && clock_s <= 60 * base + 2 * increment_s + 60) {
        set_times(info, 60 * base, increment_s);
        return;
    }
    info->speed = speed_of_event(tags->value[TAG_EVENT]);
    info->base_s = info->increment_s = TIME_UNKNOWN;
}
