#include "chain/cli/frame.h"

#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/parse.h"
#include "chain/evm/keccak.h"

enum { LONGEST_PERIOD_S = 365 * 24 * 3600, AMOUNT_BYTES = 12, NAME_COLUMNS = 15 };

static struct {
    const char *rpc, *contract, *keys, *passphrase_file, *max_gas_price, *max_stake;
    bool trust_contract;
    int64_t chain_id, retries, log_blocks;
    double min_time_s, rpc_timeout_s, wait_s, poll_s;
} flags = {.rpc = "http://127.0.0.1:8545",
           .max_gas_price = "500",
           .retries = 8,
           .log_blocks = 2000,
           .min_time_s = 60,
           .rpc_timeout_s = 30,
           .wait_s = 600,
           .poll_s = 2};

#define KEY_OPTIONS                                                                     \
    {"keys", 0, "DIR", "The account's folder (default ~/.plykiln/chain)",               \
     OPTION_TEXT(&flags.keys)},                                                         \
    {                                                                                   \
        "passphrase-file", 0, "FILE", "Its first line is the account key's passphrase", \
            OPTION_TEXT(&flags.passphrase_file)                                         \
    }

const Option frame_key_options[] = {KEY_OPTIONS, {0}};

const Option frame_options[] = {
    {"rpc", 0, "URL", "The node (default http://127.0.0.1:8545)", OPTION_TEXT(&flags.rpc)},
    {"chain-id", 0, "N", "Stop unless the node is on this chain",
     OPTION_INT(&flags.chain_id, 1, 9e18)},
    {"contract", 0, "ADDRESS", "The directory that `chain deploy` printed (default: the last used)",
     OPTION_TEXT(&flags.contract)},
    {"trust-contract", 0, NULL, "Use it even if its code is not this plykiln's",
     OPTION_FLAG(&flags.trust_contract)},
    KEY_OPTIONS,
    {"max-stake", 0, "ETHER", "Join nothing whose stake, deposit and fee come to more",
     OPTION_TEXT(&flags.max_stake)},
    {"min-time", 0, "TIME", "Pay to join nothing with a shorter clock or window (default 1m)",
     OPTION_DURATION(&flags.min_time_s)},
    {"max-gas-price", 0, "GWEI", "Offer no more for gas (default 500)",
     OPTION_TEXT(&flags.max_gas_price)},
    {"wait", 0, "TIME", "How long to wait for a transaction (default 10m)",
     OPTION_DURATION(&flags.wait_s)},
    {"poll", 0, "TIME", "The longest pause between looks at the chain (default 2s)",
     OPTION_DURATION(&flags.poll_s)},
    {"rpc-timeout", 0, "TIME", "For one request (default 30s)",
     OPTION_DURATION(&flags.rpc_timeout_s)},
    {"retries", 0, "N", "Of a request that fails (default 8)", OPTION_INT(&flags.retries, 0, 1e6)},
    {"log-blocks", 0, "N", "The most blocks to search at once for events (default 2000)",
     OPTION_INT(&flags.log_blocks, 1, 1e9)},
    {0},
};

Status frame_keys_dir(Path *dir, Error *err) {
    if (flags.keys) return path_format(dir, err, "%s", flags.keys);
    const char *home = getenv("HOME");
    if (!home || !*home) return error_set(err, ERR_USAGE, "HOME is not set; pass --keys");
    return path_format(dir, err, "%s/.plykiln/chain", home);
}

const char *frame_passphrase_file(void) { return flags.passphrase_file; }

Status frame_ether(const char *option, const char *text, Word *wei, Error *err) {
    if (word_parse_decimal(text ? text : "0", ETHER_DECIMALS, wei) &&
        memcmp(wei->bytes, (Word){0}.bytes, WORD_BYTES - AMOUNT_BYTES) == 0)
        return OK;
    return error_set(err, ERR_USAGE, "--%s %s: expected ether, such as 0.25, below 2^96 wei",
                     option, text);
}

Status frame_address(const char *option, const char *text, Address *out, Error *err) {
    *out = (Address){0};
    if (!text || address_parse(text, out, err) == OK) return OK;
    return error_prefix(err, ERR_USAGE, "--%s", option);
}

Status frame_period(const char *option, double seconds, uint32_t least_s, uint32_t *out,
                    Error *err) {
    if (seconds < least_s || seconds > LONGEST_PERIOD_S)
        return error_set(err, ERR_USAGE, "--%s: expected from %us to 365d", option, least_s);
    *out = (uint32_t)ceil(seconds);
    return OK;
}

Status frame_check_offer(Word price_wei, uint32_t shortest_s, Error *err) {
    /* Whoever set the terms would win the stake before the joiner's next transaction was mined. */
    if (!word_is_zero(price_wei) && shortest_s < flags.min_time_s)
        return error_set(err, ERR_LIMIT, "its terms allow %u s to act, which is under --min-time",
                         shortest_s);
    Word most_wei;
    TRY(frame_ether("max-stake", flags.max_stake, &most_wei, err));
    if (!flags.max_stake || word_compare(price_wei, most_wei) <= 0) return OK;
    return error_set(err, ERR_LIMIT, "joining costs %s ether, which is over --max-stake",
                     word_decimal(price_wei, ETHER_DECIMALS).text);
}

Status frame_recover_move(ChainJob *job, Contract contract, Word *intent, bool *is_sent,
                          Error *err) {
    const char *move = job->call->operands[1];
    Keccak hash = {0};
    keccak_add_word(&hash, word_from_address(job->session.deployment.at[contract]));
    keccak_add_u64(&hash, job->id);
    keccak_add(&hash, move, strlen(move));
    *intent = keccak_finish(&hash);
    TRY(session_recover(&job->session, *intent, is_sent, err));
    if (*is_sent) log_info("An earlier run of this command had got through");
    return OK;
}

static Status read_flags(const char *keys_dir, SessionOptions *o, Error *err) {
    *o = (SessionOptions){.rpc_url = flags.rpc,
                          .keys_dir = keys_dir,
                          .passphrase_file = flags.passphrase_file,
                          .trusts_directory = flags.trust_contract,
                          .chain_id = (uint64_t)flags.chain_id,
                          .log_blocks = (uint64_t)flags.log_blocks,
                          .rpc_timeout_s = (int)CLAMP(ceil(flags.rpc_timeout_s), 1, 86400),
                          .retries = (int)flags.retries,
                          .wait_s = flags.wait_s,
                          .poll_s = CLAMP(flags.poll_s, 0.001, 86400)};
    Word price_wei;
    if (!word_parse_decimal(flags.max_gas_price, GWEI_DECIMALS, &price_wei) ||
        !word_to_u64(price_wei, &o->max_gas_price_wei) || o->max_gas_price_wei > INT64_MAX)
        return error_set(err, ERR_USAGE, "--max-gas-price %s: expected gwei, up to 9 billion",
                         flags.max_gas_price);
    return frame_address("contract", flags.contract, &o->directory, err);
}

static void print_value(json_t *value) {
    const char *key, *separator = "";
    size_t index;
    json_t *item;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        json_object_foreach(value, key, item) {
            if (json_is_null(item) || json_is_false(item)) continue;
            printf("%s%s%s", separator, key, json_is_true(item) ? "" : " ");
            if (!json_is_true(item)) print_value(item);
            separator = ", ";
        }
        break;
    case JSON_ARRAY:
        json_array_foreach(value, index, item) {
            if (index > 0 && json_is_object(item)) printf("\n%*s", NAME_COLUMNS, "");
            if (index > 0) putchar(' ');
            print_value(item);
        }
        break;
    case JSON_STRING: fputs(json_string_value(value), stdout); break;
    case JSON_INTEGER: printf("%" JSON_INTEGER_FORMAT, json_integer_value(value)); break;
    case JSON_REAL: printf("%g", json_real_value(value)); break;
    default: fputs(json_is_true(value) ? "yes" : "no", stdout);
    }
}

Status frame_print(const Invocation *call, json_t *report, Error *err) {
    if (call->json || !report) return json_print_line(stdout, report, err);
    const char *key;
    json_t *value;
    json_object_foreach(report, key, value) {
        if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0)) continue;
        printf("%-*s ", NAME_COLUMNS, key);
        print_value(value);
        putchar('\n');
    }
    json_decref(report);
    return OK;
}

static Status deliver(ChainJob *job, SessionUse use, Error *err) {
    const Session *s = &job->session;
    if (job->report && use != SESSION_READS)
        json_object_update_new(job->report,
                               json_pack("{s:I, s:I}", "transactions", (json_int_t)s->transactions,
                                         "gas", (json_int_t)s->gas_used));
    if (job->report) TRY(frame_print(job->call, json_incref(job->report), err));
    if (fflush(stdout) != 0) return error_errno(err, "standard output: cannot write");
    session_finish(&job->session);
    return OK;
}

Status frame_run(Invocation *call, SessionUse use, Status (*work)(ChainJob *job, Error *err),
                 Error *err) {
    ChainJob job = {call};
    if (call->operand_count > 0 &&
        (!parse_u64(call->operands[0], &job.id) || job.id == 0 || job.id > INT64_MAX))
        return error_set(err, ERR_USAGE, "'%s' is not an id: they count from 1", call->operands[0]);
    Path keys_dir;
    SessionOptions options;
    TRY(frame_keys_dir(&keys_dir, err));
    TRY(read_flags(keys_dir.text, &options, err));
    Status status = session_open(&job.session, &options, use, err);
    if (status == OK) status = work(&job, err);
    if (status != OK && job.session.transactions > job.session.wakes)
        error_prefix(err, status, "a transaction was mined, but what followed failed");
    if (status == OK) status = deliver(&job, use, err);
    json_decref(job.report);
    session_close(&job.session);
    return status;
}
