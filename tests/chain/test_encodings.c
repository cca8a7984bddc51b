/* Keccak, RLP, the ABI and signing. The vectors are those of the Keccak team, ethereum/tests,
 * Solidity's ABI specification, EIP-55 and EIP-155; rows that name ethers were computed with it. */
#include "chain/evm/abi.h"
#include "chain/evm/keccak.h"
#include "chain/evm/rlp.h"
#include "chain/evm/transaction.h"
#include "tests/support/test.h"

#define PAD28 "00000000000000000000000000000000000000000000000000000000"
#define WORD(digits) PAD28 "000000" digits
#define LOREM "Lorem ipsum dolor sit amet, consectetur adipisicing elit"

/* Empties the buffer too. */
static void assert_hex(Buffer *bytes, const char *want) {
    Buffer hex = {0};
    hex_append(&hex, buffer_text(bytes), bytes->size);
    assert_string_equal(buffer_text(&hex), want);
    buffer_free(&hex);
    buffer_free(bytes);
}

static Word decimal(const char *text) {
    Word word;
    assert_true(word_parse_decimal(text, 0, &word));
    return word;
}

static void keccak_matches_known_answers(void **state) {
    (void)state;
    static const struct {
        const char *why, *piece;
        int repeats;
        const char *want;
    } cases[] = {
        {"empty", "", 1, "0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470"},
        {"abc", "abc", 1, "0x4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45"},
        {"1600 bits", "\xa3", 200,
         "0x3a57666b048777f2c953dc4456f45a2588e1cb6f2da760122d530ac2ce607d4a"},
        {"a million", "aaaaaaaaaa", 100000,
         "0xfadae6b49f129bbb812be8407b7b2894f34aecf6dbd1f9b0f0c7e9853098fc96"},
        {"ethers: one byte of padding", "a", 135,
         "0x34367dc248bbd832f4e3e69dfaac2f92638bd0bbd18f2912ba4ef454919cf446"},
        {"ethers: a block of padding", "a", 136,
         "0xa6c4d403279fe3e0af03729caada8374b5ca54d8065329a3ebcaeb4b60aa386e"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Keccak k = {0};
        for (int n = 0; n < cases[i].repeats; n++)
            keccak_add(&k, cases[i].piece, strlen(cases[i].piece));
        const WordText got = word_hex(keccak_finish(&k));
        if (strcmp(got.text, cases[i].want) != 0) fail_msg("%s: %s", cases[i].why, got.text);
    }
}

static void rlp_matches_for_strings_and_numbers(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *header;
    } strings[] = {{"", 0, "0x80"},    {"\0", 1, "0x"},     {"\x7f", 1, "0x"},
                   {"dog", 3, "0x83"}, {LOREM, 55, "0xb7"}, {LOREM, 56, "0xb838"}};
    Buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        rlp_put_bytes(&out, strings[i].bytes, strings[i].size);
        const size_t header_bytes = out.size - strings[i].size;
        assert_memory_equal(out.data + header_bytes, strings[i].bytes, strings[i].size);
        buffer_truncate(&out, header_bytes);
        assert_hex(&out, strings[i].header);
    }
    static const char *const numbers[][2] = {
        {"0", "0x80"},
        {"1", "0x01"},
        {"127", "0x7f"},
        {"128", "0x8180"},
        {"1000", "0x8203e8"},
        {"100000", "0x830186a0"},
        {"83729609699884896815286331701780722", "0x8f102030405060708090a0b0c0d0e0f2"},
        {"105315505618206987246253880190783558935785933862974822347068935681",
         "0x9c0100020003000400050006000700080009000a000b000c000d000e01"},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        rlp_put_number(&out, decimal(numbers[i][0]));
        assert_hex(&out, numbers[i][1]);
    }
}

/* Brackets are lists, and commas part strings. */
static void put_nested(Buffer *out, const char *text) {
    size_t starts[8] = {0}, depth = 0;
    while (*text) {
        const size_t length = strcspn(text, "[],");
        if (length > 0) rlp_put_bytes(out, text, length);
        if (*text == '[') starts[depth++] = out->size;
        if (*text == ']') rlp_close_list(out, starts[--depth]);
        text += MAX(length, 1);
    }
}

static void rlp_matches_for_lists(void **state) {
    (void)state;
#define TRIPLE "cf84617364668471776572847a786376"
    static const char *const cases[][2] = {
        {"[]", "0xc0"},
        {"[dog,god,cat]", "0xcc83646f6783676f6483636174"},
        {"[zw,[\4],\1]", "0xc6827a77c10401"},
        {"[[[],[]],[]]", "0xc4c2c0c0c0"},
        {"[[],[[]],[[],[[]]]]", "0xc7c0c1c0c3c0c1c0"},
        {"[[asdf,qwer,zxcv],[asdf,qwer,zxcv],[asdf,qwer,zxcv],[asdf,qwer,zxcv]]",
         "0xf840" TRIPLE TRIPLE TRIPLE TRIPLE},
    };
    Buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put_nested(&out, cases[i][0]);
        assert_hex(&out, cases[i][1]);
    }
    for (int i = 0; i < 32; i++) put_nested(&out, "[asdf,qwer,zxcv]");
    rlp_close_list(&out, 0);
    assert_int_equal(out.size, 3 + 512);
    buffer_truncate(&out, 3 + 16);
    assert_hex(&out, "0xf90200" TRIPLE);
}

static void signing_matches(void **state) {
    (void)state;
    Word key;
    Buffer raw = {0};
    Error err;
    memset(&key, 0x46, sizeof key);
    Transaction payment = {1, 9, 21000, 20000000000, .value_wei = decimal("1000000000000000000")};
    memset(&payment.to, 0x35, sizeof payment.to);
    ASSERT_OK(transaction_sign(&payment, &key, &raw, &err), err);
    assert_hex(&raw, "0xf86c098504a817c800825208943535353535353535353535353535353535353535880de0b6"
                     "b3a76400008025a028ef61340bd939bc2195fe537567866003e1a15d3c71ff63e1590620aa63"
                     "6276a067cbe9d8997f761aecb703304b3800ccf555c9f3dc64214b297fb1966a3b6d83");

    /* ethers: a creation, on a chain whose v takes four bytes. */
#define TEN "61616161616161616161"
    Transaction creation = {11155111, 0, 3000000, 1000000007};
    assert_true(hex_parse("0x" TEN TEN TEN TEN TEN TEN, &creation.data));
    ASSERT_OK(transaction_sign(&creation, &key, &raw, &err), err);
    assert_hex(&raw, "0xf89180843b9aca07832dc6c08080b83c" TEN TEN TEN TEN TEN TEN "8401546d71"
                     "a0c790fcb370d458d5d6ab087cc0a967fb01951f3150bb187d297984a42d34b3d1"
                     "a0543995a68802a066e93396fcb9389842ef06d9fb6589a70e4e9b09cdcf6606a8");
    ASSERT_ERROR(transaction_sign(&creation, &(Word){0}, &raw, &err), err, "not a secp256k1 key");
    buffer_free(&creation.data);
    buffer_free(&raw);
}

static void calls_match_the_abi_specification(void **state) {
    (void)state;
    Buffer out = {0};
    abi_put_call(&out, "baz(uint32,bool)", ABI_ARGUMENTS(abi_u64(69), abi_u64(true)));
    assert_hex(&out, "0xcdcd77c0" WORD("45") WORD("01"));
    const Word items[] = {word_from_u64(1), word_from_u64(2), word_from_u64(3)};
    abi_put_call(&out, "sam(bytes,bool,uint256[])",
                 ABI_ARGUMENTS(abi_bytes("dave", 4), abi_u64(true), abi_array(items, 3)));
    assert_hex(&out, "0xa5643bf2" WORD("60") WORD("01") WORD("a0")
                         WORD("04") "64617665" PAD28 WORD("03") WORD("01") WORD("02") WORD("03"));
}

static void arrays_stay_inside_the_answer(void **state) {
    (void)state;
    static const struct {
        const char *why, *hex;
        int count; /* -1: refused. */
    } cases[] = {
        {"two items", "0x" WORD("20") WORD("02") WORD("07") WORD("08"), 2},
        {"none", "0x" WORD("20") WORD("00"), 0},
        {"nothing at all", "0x", -1},
        {"an item short", "0x" WORD("20") WORD("02") WORD("07"), -1},
        {"over the limit", "0x" WORD("20") WORD("03") WORD("07") WORD("08") WORD("09"), -1},
        {"offset at the end", "0x" WORD("40") WORD("00"), -1},
        {"offset past the end", "0x" WORD("ff") WORD("00"), -1},
        {"huge count", "0x" WORD("20") "80000000" PAD28, -1},
    };
    Buffer data = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(hex_parse(cases[i].hex, &data));
        AbiReader r = abi_reader(&data);
        size_t count;
        AbiReader items = abi_read_array(&r, 2, &count);
        for (size_t j = 0; j < count; j++) assert_int_equal(abi_read_u64(&items, 9), 7 + j);
        if ((items.failed ? -1 : (int)count) != cases[i].count) fail_msg("%s", cases[i].why);
    }
    buffer_free(&data);
}

static void addresses_carry_their_checksum(void **state) {
    (void)state;
    static const char *const cases[] = {
        "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed", "0xfB6916095ca1df60bB79Ce92cE3Ea74c37c5d359",
        "0x52908400098527886E0F7030069857D2E4169EE7", "0xde709f2102306220921060314715629080e2fb77"};
    Address address;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ASSERT_OK(address_parse(cases[i], &address, &err), err);
        const WordText text = address_text(address);
        assert_string_equal(text.text, cases[i]);
    }
    ASSERT_ERROR(address_parse("0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAec", &address, &err), err,
                 "checksum");
    ASSERT_ERROR(address_parse("0x5aAeb6", &address, &err), err, "not an address");
}

static void amounts_are_exact(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        /* Typed, in wei, and as printed. */
        {"0", "0x0", "0"},
        {".5", "0x6f05b59d3b20000", "0.5"},
        {"10.", "0x8ac7230489e80000", "10"},
        {"0.000000000000000001", "0x1", "0.000000000000000001"},
        {"115792089237316195423570985008687907853269984665640564039457.584007913129639935",
         "0xffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
         "115792089237316195423570985008687907853269984665640564039457.584007913129639935"},
    };
    Word wei, again;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(word_parse_decimal(cases[i][0], ETHER_DECIMALS, &wei));
        const WordText quantity = word_quantity(wei), printed = word_decimal(wei, ETHER_DECIMALS);
        assert_string_equal(quantity.text, cases[i][1]);
        assert_string_equal(printed.text, cases[i][2]);
        assert_true(word_parse_quantity(quantity.text, &again) && word_equal(wei, again));
    }
    static const char *const refused[] = {
        "",
        ".",
        "-1",
        "1e3",
        "1,5",
        "1.2.3",
        " 1",
        "0x10",
        "0.0000000000000000001",
        "115792089237316195423570985008687907853269984665640564039457.584007913129639936"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (word_parse_decimal(refused[i], ETHER_DECIMALS, &wei)) fail_msg("took '%s'", refused[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keccak_matches_known_answers),
        cmocka_unit_test(rlp_matches_for_strings_and_numbers),
        cmocka_unit_test(rlp_matches_for_lists),
        cmocka_unit_test(signing_matches),
        cmocka_unit_test(calls_match_the_abi_specification),
        cmocka_unit_test(arrays_stay_inside_the_answer),
        cmocka_unit_test(addresses_carry_their_checksum),
        cmocka_unit_test(amounts_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
