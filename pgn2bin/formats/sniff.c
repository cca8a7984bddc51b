#include "pgn2bin/formats/sniff.h"

#include <string.h>

#include "chess/fen.h"
#include "chess/pgn_scan.h"
#include "pgn2bin/formats/columns.h"
#include "shard/format.h"

static bool starts_with(TextSpan text, const char *start) {
    return text.length >= strlen(start) && memcmp(text.text, start, strlen(start)) == 0;
}

/* Text has few control characters beyond the NULs and Ctrl-Z of old files; chance gives 10%. */
static bool is_binary(TextSpan text) {
    size_t odd = 0, nuls = 0;
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.text[i];
        nuls += c == 0;
        odd += c < ' ' && !strchr("\t\n\f\v\x1a", c);
    }
    return odd * 32 > text.length || (nuls > 0 && nuls == text.length);
}

const char *sniff_foreign(TextSpan text) {
    static const struct {
        const char *start, *what;
    } kinds[] = {
        {"version https://git-lfs", "a Git LFS pointer, not the file itself; run git lfs pull"},
        {"Rar!\x1a", "a RAR archive; unpack it first"},
        {"%PDF-", "a PDF document"},
        {"PAR1", "a Parquet file; export it as CSV"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet or another Office file; save it as CSV"},
        {SHARD_MAGIC, "a shard; name its file, or pipe it into the command merge"},
        {"{\"", "JSON; export the games as PGN or CSV"},
        {"[{\"", "JSON; export the games as PGN or CSV"},
    };
    const TextSpan trimmed = span_trim(text), head = {trimmed.text, MIN(trimmed.length, 1024)};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(trimmed, kinds[i].start)) return kinds[i].what;
    if (starts_with(head, "<") &&
        (span_contains(head, "<html") || span_contains(head, "<!doctype") ||
         span_contains(head, "<?xml") || span_contains(head, "<head") ||
         span_contains(head, "<body")))
        return "an HTML or XML page, perhaps an error page from a failed download";
    return is_binary(text) ? "binary data of no format that can be told by its start; see --format"
                           : NULL;
}

TextSpan sniff_first_line(TextSpan text) {
    TextSpan line = text;
    while (text.length > 0 &&
           ((line = span_take_until(&text, "\n")).length == 0 || line.text[0] == '#'))
        continue;
    return line;
}

/* Perft counts ("D1 20") and the common opcodes, which some files put after "FEN;". */
static bool starts_with_opcode(TextSpan text) {
    static const char *const opcodes[] = {"D", "bm ", "am ", "ce ", "id ", "c0 ", "c9 "};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        if (starts_with(span_trim(text), opcodes[i])) return true;
    return false;
}

static bool is_table_row(TextSpan line) {
    Board board;
    for (TextSpan rest = line; rest.length > 0;) {
        const bool is_first = rest.text == line.text;
        TextSpan cell = span_take_until(&rest, ",;\t");
        /* EPD also has semicolons, but a space or an opcode comes before them. */
        const bool has_next =
            rest.length > 0 &&
            (rest.text[-1] != ';' || rest.text == line.text + 1 || rest.text[-2] != ' ');
        const bool is_quoted = cell.length >= 2 && cell.text[0] == '"';
        if (is_quoted) cell = span_trim((TextSpan){cell.text + 1, cell.length - 2});
        if (columns_name_is_essential(cell)) return true;
        if ((has_next || is_quoted || !is_first) && !starts_with_opcode(rest) &&
            fen_parse_span(cell.text, cell.length, &board, NULL, NULL) == OK)
            return true;
    }
    return false;
}

static bool is_epd_line(TextSpan line) {
    Board board;
    size_t used;
    const TextSpan position = span_take_until(&line, ";");
    return fen_parse_span(position.text, position.length, &board, &used, NULL) == OK;
}

static size_t count_delimiters(TextSpan line) {
    size_t count = 0;
    for (size_t i = 0; i < line.length; i++)
        count += line.text[i] == ',' || line.text[i] == ';' || line.text[i] == '\t';
    return count;
}

Content sniff_content(TextSpan text) {
    size_t lines = 0, delimited = 0;
    for (TextSpan rest = text; rest.length > 0 && lines < SNIFF_TITLE_LINES;) {
        const TextSpan line = span_take_until(&rest, "\n");
        if (line.length == 0) continue;
        if (pgn_is_tag_start(line.text)) return CONTENT_PGN;
        if (is_table_row(line)) return CONTENT_CSV;
        if (is_epd_line(line)) return CONTENT_EPD;
        lines++;
        delimited += count_delimiters(line) > 0;
    }
    PgnCursor cursor = pgn_cursor(text.text, text.length);
    PgnTags tags;
    const bool is_table = lines > 0 && delimited * 10 >= lines * 9;
    if (!pgn_next_game(&cursor, &tags)) return is_table ? CONTENT_CSV : CONTENT_PGN;
    /* A row of an unknown table may start with what looks like a move, but its header does not. */
    return is_table && cursor.game > span_trim(text).text && cursor.game[0] != '[' ? CONTENT_CSV
                                                                                   : CONTENT_PGN;
}
