#include "chain/evm/journal.h"

#include "chain/evm/rpc.h"
#include "chain/evm/stored.h"

#define FORMAT "plykiln-chain-journal"

Status journal_write(const char *path, const TransactionJournal *journal, Error *err) {
    const Transaction *tx = &journal->tx;
    json_t *prices = json_array();
    for (size_t i = 0; i < journal->price_count; i++)
        if (json_array_append_new(prices, json_integer((json_int_t)journal->prices_wei[i])) != 0) {
            json_decref(prices);
            return error_no_memory(err);
        }
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:o, s:s, s:s, s:o, s:o}", "intent",
                  word_hex(journal->intent).text, "chain_id", rpc_json_u64(tx->chain_id), "nonce",
                  rpc_json_u64(tx->nonce), "gas", rpc_json_u64(tx->gas), "to",
                  address_text(tx->to).text, "value_wei", word_quantity(tx->value_wei).text, "data",
                  rpc_json_bytes(&tx->data), "gas_prices_wei", prices);
    return stored_json_write(path, FORMAT, object, err);
}

static bool parse_prices(const json_t *prices, TransactionJournal *journal) {
    journal->price_count = json_array_size(prices);
    if (journal->price_count == 0 || journal->price_count > JOURNAL_MAX_PRICES) return false;
    for (size_t i = 0; i < journal->price_count; i++) {
        const json_t *price = json_array_get(prices, i);
        if (!json_is_integer(price) || json_integer_value(price) < 0) return false;
        journal->prices_wei[i] = (uint64_t)json_integer_value(price);
    }
    return true;
}

static bool parse(const json_t *file, TransactionJournal *journal) {
    Transaction *tx = &journal->tx;
    return hex_parse_exact(rpc_field_text(file, "intent"), journal->intent.bytes, WORD_BYTES) &&
           rpc_field_u64(file, "chain_id", &tx->chain_id) &&
           rpc_field_u64(file, "nonce", &tx->nonce) && rpc_field_u64(file, "gas", &tx->gas) &&
           address_parse(rpc_field_text(file, "to"), &tx->to, NULL) == OK &&
           word_parse_quantity(rpc_field_text(file, "value_wei"), &tx->value_wei) &&
           hex_parse(rpc_field_text(file, "data"), &tx->data) &&
           parse_prices(json_object_get(file, "gas_prices_wei"), journal);
}

Status journal_read(const char *path, TransactionJournal *journal, Error *err) {
    json_t *file;
    TRY(stored_json_read(path, FORMAT, &file, err));
    const bool parsed = parse(file, journal);
    json_decref(file);
    return parsed ? OK : error_set(err, ERR_FORMAT, "%s: a field is missing or damaged", path);
}
