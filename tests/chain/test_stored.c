/* The files of an account's folder. Those in version-1 hold the example key of EIP-155. */
#include "base/private_file.h"
#include "chain/client/deployment.h"
#include "chain/client/game_secret.h"
#include "chain/client/game_state.h"
#include "chain/evm/journal.h"
#include "tests/support/test.h"

#define FIXTURES "tests/chain/version-1/"

/* A private copy, since git keeps no modes; with one byte changed, unless `damage_at` is -1. */
static Path copy_fixture(const char *name, int damage_at) {
    Buffer file = {0};
    Error err;
    const Path path = test_path(path_basename(name));
    ASSERT_OK(file_read_all(name, KIB, &file, &err), err);
    if (damage_at >= 0) file.data[damage_at] ^= 2;
    ASSERT_OK(private_file_write(path.text, file.data, file.size, &err), err);
    buffer_free(&file);
    return path;
}

static Status open_account(const char *name, int damage_at, const char *passphrase_file,
                           Account *account, Error *err) {
    copy_fixture(name, damage_at);
    account_free(account);
    return account_open(test_path("").text, passphrase_file, account, err);
}

static void assert_word(Word word, const char *want) {
    const WordText text = word_hex(word);
    assert_string_equal(text.text, want);
}

static void accounts_open_and_damage_is_named(void **state) {
    (void)state;
    Account account = {0};
    Error err;
    const Path phrase = test_file("phrase", "version one\r\n", 13);
    const char *const names[] = {FIXTURES "plain/account.key", FIXTURES "locked/account.key"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ASSERT_OK(open_account(names[i], -1, phrase.text, &account, &err), err);
        const WordText address = address_text(account.address);
        assert_string_equal(address.text, "0x9d8A62f656a8d1615C1294fd71e9CFb3E4855A4F");
    }
    ASSERT_ERROR(open_account(names[0], 0, NULL, &account, &err), err, "does not start with");
    ASSERT_ERROR(open_account(names[0], 8, NULL, &account, &err), err, "version 3 needs a newer");
    ASSERT_ERROR(open_account(names[0], 40, NULL, &account, &err), err, "it is damaged");
    account_free(&account);
}

/* A game in progress depends on these values. They were computed with ethers. */
static void a_game_secret_gives_the_same_secrets(void **state) {
    (void)state;
    Account account = {0};
    GameSecret secret = {0};
    Error err;
    Word word;
    ASSERT_OK(open_account(FIXTURES "plain/account.key", -1, NULL, &account, &err), err);
    const Path path = copy_fixture(FIXTURES "game.secret", -1);
    ASSERT_OK(game_secret_read(path.text, &account, &secret, &err), err);
    game_secret_seed(&secret, &word);
    assert_word(word, "0xaad773dffc6462166ed2c9aae86ae253ca458503111fd42dcbd5da755e6e1b26");
    assert_int_equal(randomness_draw(&word, word_from_u64(9), 2, 3), 0xdbf4bbf82ac4bf2d);
    assert_word(game_secret_salt(&secret),
                "0xa7d228ad632e9c8512209d34942217efa016d028274338086158953468f062b3");
    assert_word(game_secret_tag(&secret),
                "0x47440cda9ef41e1e556e9c1657d75a574960e35130abf433233414b509d7531e");
    game_secret_key(&secret, 3, &word);
    assert_word(word, "0xcd4422e0e3bba3d826a03b313483b0c5f01f98faf927eda96c96ee4fcf6a0951");
    game_secret_blinding(&secret, 3, word_from_u64(5), 7, &word);
    assert_word(word, "0xc4827c2297f14ab9c090e9bf66e3e39f3255ed275242747d292f906eee70bef3");
    game_secret_free(&secret);

    account.key.bytes[0]++;
    ASSERT_ERROR(game_secret_read(path.text, &account, &secret, &err), err, "another account's");
    game_secret_free(&secret);
    copy_fixture(FIXTURES "game.secret", 8);
    ASSERT_ERROR(game_secret_read(path.text, &account, &secret, &err), err, "needs a newer");
    game_secret_free(&secret);
    account_free(&account);
}

static void the_journal_and_the_deployment_open(void **state) {
    (void)state;
    TransactionJournal journal = {0};
    Address directory;
    Error err;
    ASSERT_OK(journal_read(FIXTURES "journal.json", &journal, &err), err);
    assert_int_equal(journal.tx.chain_id, 31337);
    assert_int_equal(journal.tx.nonce, 6);
    assert_int_equal(journal.tx.data.size, ABI_SELECTOR_BYTES + 13 * WORD_BYTES);
    assert_true(journal.price_count == 1 && journal.prices_wei[0] == 3742134979);
    assert_true(word_equal(journal.tx.value_wei, word_from_u64(1000000000000000000)));
    ASSERT_OK(deployment_load(FIXTURES "deployment.json", &directory, &err), err);
    const WordText text = address_text(directory);
    assert_string_equal(text.text, "0x72665d3e94Cb4f374b7728F1ab21A3115C4D50Eb");

    static const char *const cases[][2] = {
        {"{\"format\": \"plykiln-chain-journal\", \"version\": 2}", "needs a newer plykiln"},
        {"{\"format\": \"plykiln-chain-journal\", \"version\": 1}", "missing or damaged"},
        {"[]", "not a plykiln-chain-journal file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Path path = test_file("journal.json", cases[i][0], strlen(cases[i][0]));
        ASSERT_ERROR(journal_read(path.text, &journal, &err), err, cases[i][1]);
    }
    buffer_free(&journal.tx.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accounts_open_and_damage_is_named),
        cmocka_unit_test(a_game_secret_gives_the_same_secrets),
        cmocka_unit_test(the_journal_and_the_deployment_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
