#include "chess/epd.h"

#include <string.h>

#include "base/parse.h"
#include "chess/fen.h"
#include "chess/san_parse.h"

static const char blanks[] = " \t";

bool epd_next_operation(const char **rest, TextSpan *opcode, TextSpan *operand) {
    const char *at = *rest + strspn(*rest, " \t;");
    if (!*at) return false;
    *opcode = (TextSpan){at, strcspn(at, " \t;")};
    const char *start = at += opcode->length;
    for (bool quoted = false; *at && (quoted || *at != ';'); at++) quoted ^= *at == '"';
    *operand = span_trim((TextSpan){start, (size_t)(at - start)});
    if (operand->length >= 2 && operand->text[0] == '"' &&
        operand->text[operand->length - 1] == '"')
        *operand = (TextSpan){operand->text + 1, operand->length - 2};
    *rest = at;
    return true;
}

static bool find_operand(const char *at, const char *wanted, TextSpan *operand) {
    for (TextSpan opcode; epd_next_operation(&at, &opcode, operand);)
        if (opcode.length == strlen(wanted) && memcmp(opcode.text, wanted, opcode.length) == 0)
            return true;
    return false;
}

bool epd_operand(const Epd *epd, const char *opcode, char *value, size_t size) {
    TextSpan operand;
    if (!find_operand(epd->operations, opcode, &operand)) return false;
    const size_t length = MIN(operand.length, size - 1);
    memcpy(value, operand.text, length);
    value[length] = '\0';
    return true;
}

static Status read_moves(const Epd *epd, const char *opcode, Move *moves, size_t *count,
                         Error *err) {
    TextSpan operand;
    *count = 0;
    if (!find_operand(epd->operations, opcode, &operand)) return OK;
    const char *at = operand.text, *end = at + operand.length;
    while ((at += strspn(at, " \t,")) < end) {
        const size_t length = MIN(strcspn(at, " \t,"), (size_t)(end - at));
        if (*count == EPD_MAX_MOVES)
            return error_set(err, ERR_LIMIT, "%s lists over %d moves", opcode, EPD_MAX_MOVES);
        TRY(error_prefix(err, san_parse(&epd->board, at, length, &moves[(*count)++], err), "%s",
                         opcode));
        at += length;
    }
    return OK;
}

static uint64_t read_counter(const Epd *epd, const char *opcode, uint64_t otherwise) {
    char text[24];
    uint64_t value;
    const bool is_given = epd_operand(epd, opcode, text, sizeof text) && parse_u64(text, &value);
    return is_given && value < 10000 ? value : otherwise;
}

Status epd_parse(const char *line, Epd *epd, Error *err) {
    size_t used;
    Board *board = &epd->board;
    TRY(fen_parse_span(line, strcspn(line, ";"), board, &used, err));
    epd->operations = line + used + strspn(line + used, blanks);
    const uint64_t move_number = read_counter(epd, "fmvn", board->fullmove_number);
    board->halfmove_clock = (uint16_t)read_counter(epd, "hmvc", board->halfmove_clock);
    board->fullmove_number = (uint32_t)MAX(move_number, 1);
    TRY(read_moves(epd, "bm", epd->best, &epd->best_count, err));
    return read_moves(epd, "am", epd->avoid, &epd->avoid_count, err);
}
