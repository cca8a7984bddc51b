/* account.c: the commands about an account as a whole: keys, deploy, withdraw and status. */
#include "base/log.h"
#include "chain/cli/commands.h"
#include "chain/cli/frame.h"
#include "chain/client/deploy.h"
#include "chain/client/seat.h"

static const Contract ledgers[] = {CONTRACT_GAMES, CONTRACT_TOURNAMENTS, CONTRACT_TEAMS};

static struct {
    const char *import;
    bool ask_passphrase;
} flags;

/* Another account's key may be the only way to its coins, so it is set aside and not destroyed. */
static Status keep_old_key(const char *dir, Address new_address, Error *err) {
    Path from, to;
    Address old;
    TRY(path_format(&from, err, "%s/" ACCOUNT_FILE, dir));
    if (!path_exists(from.text)) return OK;
    TRY(error_prefix(err, account_read_address(dir, &old, err),
                     "the old key must be readable, or moved away, before it is replaced"));
    if (address_equal(old, new_address)) return OK;
    TRY(path_format(&to, err, "%s/%s.key", dir, address_text(old).text));
    if (rename(from.text, to.text) != 0) return error_errno(err, "%s: cannot rename", from.text);
    log_warning("the old account's key is now %s", to.text);
    return OK;
}

static Status make_account(const char *dir, Address *address, Error *err) {
    Account account = {0};
    SecretBytes text = {0}, passphrase = {0};
    Status status = flags.import ? passphrase_recall(flags.import, &text, err) : OK;
    if (status == OK)
        status = flags.import
                     ? error_prefix(err, account_import(text, &account, err), "%s", flags.import)
                     : account_generate(&account, err);
    if (status == OK)
        status = passphrase_choose(frame_passphrase_file(), flags.ask_passphrase, &passphrase, err);
    if (status == OK) status = keep_old_key(dir, account.address, err);
    if (status == OK) status = account_save(&account, dir, passphrase, err);
    *address = account.address;
    account_free(&account);
    secret_bytes_free(&text);
    secret_bytes_free(&passphrase);
    return status;
}

static Status run_keys(Invocation *call, Error *err) {
    Path dir, file;
    Address address;
    TRY(frame_keys_dir(&dir, err));
    TRY(path_format(&file, err, "%s/" ACCOUNT_FILE, dir.text));
    if (flags.import || flags.ask_passphrase)
        TRY(file_refuse_overwrite(file.text, call->force, err));
    const bool makes = call->force || !path_exists(file.text);
    TRY(makes ? make_account(dir.text, &address, err)
              : account_read_address(dir.text, &address, err));
    return frame_print(call,
                       json_pack("{s:s, s:o, s:b}", "address", address_text(address).text, "keys",
                                 json_text(dir.text), "new", makes),
                       err);
}

const Command command_chain_keys = {
    .name = "chain keys",
    .synopsis = "[--keys DIR]",
    .summary = "Make an account for on-chain games, or show its address",
    .details = "The chain commands and their contracts are unaudited. Do not use real money.\n"
               "--force makes another account, and keeps the old key as ADDRESS.key.",
    .example = "plykiln-engine chain keys --keys alice --passphrase",
    .options =
        (const Option[]){{"import", 0, "FILE", "Take the key from its first line, in hex",
                          OPTION_TEXT(&flags.import)},
                         {"passphrase", 0, NULL, "Ask on the terminal for a new key's passphrase",
                          OPTION_FLAG(&flags.ask_passphrase)},
                         {0}},
    .shared_options = frame_key_options,
    .refuses_seed = true,
    .run = run_keys,
};

static json_t *chain_json(const Session *s) {
    return json_pack("{s:I, s:s}", "chain_id", (json_int_t)s->options.chain_id, "contract",
                     address_text(s->deployment.at[CONTRACT_DIRECTORY]).text);
}

static Status deploy(ChainJob *job, Error *err) {
    TRY(deploy_contracts(&job->session, job->call->force, err));
    job->report = chain_json(&job->session);
    json_t *parts = deployment_json(&job->session.deployment);
    return json_object_update_new(job->report, parts) == 0 ? OK : error_no_memory(err);
}

static Status run_deploy(Invocation *call, Error *err) {
    return frame_run(call, SESSION_DEPLOYS, deploy, err);
}

const Command command_chain_deploy = {
    .name = "chain deploy",
    .synopsis = "[--rpc URL]",
    .summary = "Put the contracts on a chain, and print the address that players share",
    .details = "Run again, it finishes or shows the last deployment. --force makes another.",
    .example = "plykiln-engine chain deploy --rpc http://127.0.0.1:8545 --keys alice",
    .shared_options = frame_options,
    .refuses_seed = true,
    .run = run_deploy,
};

static Status add_credit(Session *s, Contract ledger, Word *sum_wei, bool *any, Error *err) {
    AbiReader r;
    const ContractCall call = {ledger, "credit(address)",
                               ABI_ARGUMENTS(abi_address(s->account.address))};
    TRY(session_view(s, &call, &r, err));
    const Word credit_wei = abi_read_word(&r);
    *any = !word_is_zero(credit_wei);
    r.failed |= !word_add_multiple(sum_wei, credit_wei, 1);
    return session_check_reader(&r, "credit", err);
}

static Status withdraw(ChainJob *job, Error *err) {
    Word sum_wei = {0};
    TRY(session_settle(&job->session, err));
    for (size_t i = 0; i < COUNT_OF(ledgers); i++) {
        bool any;
        TRY(add_credit(&job->session, ledgers[i], &sum_wei, &any, err));
        if (any) TRY(session_send(&job->session, &(ContractCall){ledgers[i], "withdraw()"}, err));
    }
    job->report = json_pack("{s:s}", "withdrawn", word_decimal(sum_wei, ETHER_DECIMALS).text);
    return OK;
}

static Status run_withdraw(Invocation *call, Error *err) {
    return frame_run(call, SESSION_SENDS, withdraw, err);
}

const Command command_chain_withdraw = {
    .name = "chain withdraw",
    .synopsis = "",
    .summary = "Take winnings, prizes and refunds out of the contracts",
    .example = "plykiln-engine chain withdraw --keys alice",
    .shared_options = frame_options,
    .refuses_seed = true,
    .run = run_withdraw,
};

static Status describe_account(ChainJob *job, Error *err) {
    Session *s = &job->session;
    job->report = chain_json(s);
    if (address_is_zero(s->account.address)) return OK;
    const WordText address = address_text(s->account.address);
    Word balance_wei, credit_wei = {0};
    TRY(rpc_call_word(s->rpc, "eth_getBalance", rpc_json_latest(s->account.address), &balance_wei,
                      err));
    for (size_t i = 0; i < COUNT_OF(ledgers); i++)
        TRY(add_credit(s, ledgers[i], &credit_wei, &(bool){false}, err));
    json_t *account = json_pack("{s:s, s:s, s:s}", "address", address.text, "balance",
                                word_decimal(balance_wei, ETHER_DECIMALS).text, "credit",
                                word_decimal(credit_wei, ETHER_DECIMALS).text);
    return json_object_update_new(job->report, account) == 0 ? OK : error_no_memory(err);
}

static Status describe_game(ChainJob *job, Error *err) {
    Seat seat = {&job->session, job->id, .does_without_secret = true};
    Status status = seat_refresh(&seat, err);
    if (status == OK) status = seat_json(&seat, &job->report, err);
    seat_close(&seat);
    return status;
}

static Status run_status(Invocation *call, Error *err) {
    return frame_run(call, SESSION_READS, call->operand_count ? describe_game : describe_account,
                     err);
}

const Command command_chain_status = {
    .name = "chain status",
    .synopsis = "[GAME]",
    .summary = "Show a game, or the account's balance and what it can withdraw",
    .details = "Its two players also see the move that is still sealed.",
    .example = "plykiln-engine chain status 1 --keys bob",
    .shared_options = frame_options,
    .max_operands = 1,
    .refuses_seed = true,
    .run = run_status,
};
