#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/csv.h"
#include "base/input.h"
#include "tests/support/test.h"

#define BYTES(literal) (literal), sizeof(literal) - 1

static Status read_all(const void *bytes, size_t size, size_t step, int threads, Buffer *text,
                       bool *cut_short, Error *err) {
    Input *input;
    TRY(input_open(test_file("input", bytes, size).text, &input, err));
    input_set_threads(input, threads);
    buffer_truncate(text, 0);
    Status status = OK;
    for (size_t got = step; status == OK && got == step;) {
        status = input_read(input, buffer_extend(text, step), step, &got, err);
        buffer_truncate(text, text->size - step + got);
    }
    *cut_short = input_cut_short(input);
    input_close(input);
    return status;
}

static void gives_utf8_with_plain_line_ends(void **state) {
    (void)state;
    static const struct {
        const char *why, *bytes;
        size_t size;
        const char *want;
    } cases[] = {
        {"nothing", BYTES(""), ""},
        {"mixed line ends", BYTES("a\r\nb\rc\n\r\rd\r"), "a\nb\nc\n\n\nd\n"},
        {"byte order mark", BYTES("\xef\xbb\xbf[x"), "[x"},
        {"Latin-1 passes", BYTES("R\xe9ti"), "R\xe9ti"},
        {"UTF-16 LE",
         BYTES("\xff\xfe"
               "a\0\r\0\n\0\xe9\0\x58\x26"),
         "a\né♘"},
        {"UTF-16 BE with a pair", BYTES("\xfe\xff\0z\xd8\x3d\xde\0"), "z\xf0\x9f\x98\x80"},
        {"half a surrogate pair", BYTES("\xfe\xff\0z\xd8\x3d\0y\xd8\x3d"), "zy"},
        {"UTF-16 with no mark", BYTES("x\0y\0z\0"), "xyz"},
    };
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t step = 1; step < 100; step *= 3) {
            Error err;
            bool cut_short;
            ASSERT_OK(read_all(cases[i].bytes, cases[i].size, step, 1, &text, &cut_short, &err),
                      err);
            if (strcmp(buffer_text(&text), cases[i].want) != 0)
                fail_msg("%s: got '%s'", cases[i].why, buffer_text(&text));
        }
    buffer_free(&text);
}

typedef enum { ZSTD, PZSTD, PZSTD_WRONG_HINTS, GZIP, BZIP2, XZ, COMPRESSION_COUNT } Compression;

static void append_compressed(Buffer *out, Compression compression, char *text, size_t size) {
    char compressed[4096];
    unsigned compressed_size = sizeof compressed;
    if (compression == BZIP2) {
        assert_int_equal(
            BZ2_bzBuffToBuffCompress(compressed, &compressed_size, text, (unsigned)size, 1, 0, 0),
            BZ_OK);
    } else if (compression == XZ) {
        size_t end = 0;
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (uint8_t *)text, size,
                                                 (uint8_t *)compressed, &end, sizeof compressed),
                         LZMA_OK);
        compressed_size = (unsigned)end;
    } else if (compression == GZIP) {
        z_stream stream = {.next_in = (Bytef *)text,
                           .avail_in = (uInt)size,
                           .next_out = (Bytef *)compressed,
                           .avail_out = compressed_size};
        assert_int_equal(
            deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        compressed_size = (unsigned)stream.total_out;
        deflateEnd(&stream);
    } else {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        compressed_size =
            (unsigned)ZSTD_compress2(context, compressed, sizeof compressed, text, size);
        ZSTD_freeCCtx(context);
    }
    if (compression == PZSTD || compression == PZSTD_WRONG_HINTS) {
        const uint32_t hint[] = {ZSTD_MAGIC_SKIPPABLE_START, 4,
                                 compression == PZSTD ? compressed_size : compressed_size / 2};
        buffer_append(out, hint, sizeof hint);
    }
    buffer_append(out, compressed, compressed_size);
}

/* Six frames or members, which is more than are ever read ahead. */
static void compress_in_parts(Compression compression, Buffer *plain, Buffer *compressed) {
    for (int part = 0; part < 6; part++) {
        const size_t start = plain->size;
        for (int line = 0; line < 50; line++)
            buffer_printf(plain, "line %d of part %d\n", line * line, part);
        append_compressed(compressed, compression, plain->data + start, plain->size - start);
    }
}

static void containers_read_whole_cut_short_and_damaged(void **state) {
    (void)state;
    for (int i = 0; i < 2 * COMPRESSION_COUNT; i++) {
        const int threads = i % 2 ? 4 : 1;
        Buffer plain = {0}, compressed = {0}, text = {0};
        Error err;
        bool cut_short;
        compress_in_parts((Compression)(i / 2), &plain, &compressed);
        ASSERT_OK(read_all(compressed.data, compressed.size, 777, threads, &text, &cut_short, &err),
                  err);
        assert_false(cut_short);
        assert_string_equal(text.data, plain.data);

        ASSERT_OK(
            read_all(compressed.data, compressed.size - 40, 777, threads, &text, &cut_short, &err),
            err);
        assert_true(cut_short);
        assert_in_range(text.size, plain.size * 5 / 6, plain.size - 1);
        assert_memory_equal(text.data, plain.data, text.size);

        compressed.data[compressed.size / 4] ^= 0x55;
        ASSERT_ERROR(
            read_all(compressed.data, compressed.size, 777, threads, &text, &cut_short, &err), err,
            "input: damaged");
        buffer_free(&plain);
        buffer_free(&compressed);
        buffer_free(&text);
    }
}

static void bytes_come_through_untouched(void **state) {
    (void)state;
    char bytes[] = "\xff\xfe\r\n\0\r", got[16];
    Buffer compressed = {0};
    append_compressed(&compressed, GZIP, bytes, sizeof bytes);
    Input *input;
    Error err;
    const uint8_t *start;
    size_t size;
    ASSERT_OK(input_open(test_file("bytes", compressed.data, compressed.size).text, &input, &err),
              err);
    ASSERT_OK(input_peek_bytes(input, &start, &size, &err), err);
    assert_int_equal(size, sizeof bytes);
    assert_memory_equal(start, bytes, size);
    ASSERT_OK(input_read_bytes(input, got, sizeof got, &size, &err), err);
    assert_int_equal(size, sizeof bytes);
    assert_memory_equal(got, bytes, size);
    input_close(input);
    buffer_free(&compressed);
}

/* Writes each row as "LINE:cell|cell ", and each refusal as "! ". */
static void read_csv(const Buffer *bytes, Buffer *rows, Error *last_error) {
    Input *input;
    CsvReader *reader;
    Error err;
    ASSERT_OK(input_open(test_file("table", bytes->data, bytes->size).text, &input, &err), err);
    ASSERT_OK(csv_reader_open(input, &reader, &err), err);
    for (const CsvRow *row;;) {
        if (csv_read(reader, &row, last_error) != OK)
            buffer_putc(rows, '!');
        else if (!row)
            break;
        if (row) buffer_printf(rows, "%d:", (int)row->line);
        for (size_t i = 0; row && i < row->count; i++)
            buffer_printf(rows, "%s%s", i > 0 ? "|" : "", row->cells[i]);
        buffer_putc(rows, ' ');
    }
    csv_reader_close(reader);
    input_close(input);
}

static void reads_csv_as_spreadsheets_save_it(void **state) {
    (void)state;
    static const struct {
        const char *why, *text, *want;
    } cases[] = {
        {"no final line end", "a,b\n1,2", "1:a|b 2:1|2 "},
        {"semicolons beside decimal commas", "a;b\n1,5;2\n3,5;4\n", "1:a|b 2:1,5|2 3:3,5|4 "},
        {"tabs, one cell empty", "a\tb\tc\n1\t\tx, y\n", "1:a|b|c 2:1||x, y "},
        {"padding and empty rows", "a , \" b \"\n\n,\n\xc2\xa0z,2\n", "1:a|b 4:z|2 "},
        {"quotes and a line break", "a,b\n\"x\"\"y\",\"1\n2\"\n3,4\n", "1:a|b 2:x\"y|1\n2 4:3|4 "},
        {"an open quote costs one row", "a,b\n1,\"2\n3,4\n5,\"6", "1:a|b ! 3:3|4 ! "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer text = {0}, rows = {0};
        Error err;
        buffer_puts(&text, cases[i].text);
        read_csv(&text, &rows, &err);
        if (strcmp(buffer_text(&rows), cases[i].want) != 0)
            fail_msg("%s: got '%s'", cases[i].why, buffer_text(&rows));
        buffer_free(&text);
        buffer_free(&rows);
    }
}

static void goes_on_after_a_line_over_the_limit(void **state) {
    (void)state;
    Buffer text = {0}, rows = {0};
    Error err;
    buffer_puts(&text, "a,b\n");
    memset(buffer_extend(&text, 3 * MIB), 'x', 3 * MIB);
    buffer_puts(&text, "\n1,2\n");
    read_csv(&text, &rows, &err);
    assert_string_equal(rows.data, "1:a|b ! 3:1|2 ");
    assert_non_null(strstr(err.message, "table:2: the line is over the limit"));
    buffer_free(&text);
    buffer_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_utf8_with_plain_line_ends),
        cmocka_unit_test(containers_read_whole_cut_short_and_damaged),
        cmocka_unit_test(bytes_come_through_untouched),
        cmocka_unit_test(reads_csv_as_spreadsheets_save_it),
        cmocka_unit_test(goes_on_after_a_line_over_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
