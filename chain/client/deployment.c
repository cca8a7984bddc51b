#include "chain/client/deployment.h"

#include <ctype.h>
#include <sodium.h>

#include "base/embed.h"
#include "base/file.h"
#include "chain/evm/abi.h"
#include "chain/evm/keccak.h"
#include "chain/evm/stored.h"

EMBED_FILE(rules_hex, "chain/compiled/Rules.hex");
EMBED_FILE(verifier_hex, "chain/compiled/Verifier.hex");
EMBED_FILE(games_hex, "chain/compiled/Games.hex");
EMBED_FILE(tournaments_hex, "chain/compiled/Tournaments.hex");
EMBED_FILE(teams_hex, "chain/compiled/Teams.hex");
EMBED_FILE(directory_hex, "chain/compiled/Directory.hex");
EMBED_FILE(signatures, "chain/compiled/signatures.txt");

#define FORMAT "plykiln-chain-deployment"
enum { PROTOCOL_VERSION = 1 };

static const struct {
    const char *name, *hex;
    int argument_count;
    Contract arguments[2];
} contracts[CONTRACT_COUNT] = {
    {"rules", rules_hex},
    {"verifier", verifier_hex},
    {"games", games_hex, 2, {CONTRACT_RULES, CONTRACT_VERIFIER}},
    {"tournaments", tournaments_hex, 1, {CONTRACT_GAMES}},
    {"teams", teams_hex, 2, {CONTRACT_RULES, CONTRACT_VERIFIER}},
    {"directory", directory_hex},
};

const char *contract_name(Contract contract) { return contracts[contract].name; }

bool contract_explain_refusal(const Buffer *data, Buffer *words) {
    if (data->size < ABI_SELECTOR_BYTES) return false;
    char digits[2 * ABI_SELECTOR_BYTES + 1], start[32];
    sodium_bin2hex(digits, sizeof digits, (const uint8_t *)data->data, ABI_SELECTOR_BYTES);
    const int length = snprintf(start, sizeof start, "error 0x%s ", digits);
    const char *line = strstr(signatures, start);
    if (!line) return false;
    for (const char *at = line + length; isalnum((unsigned char)*at); at++) {
        if (isupper((unsigned char)*at) && words->size > 0) buffer_putc(words, ' ');
        buffer_putc(words, (char)tolower((unsigned char)*at));
    }
    return true;
}

Status deployment_creation_code(const Deployment *deployment, Contract contract, Buffer *out,
                                Error *err) {
    const char *hex = contracts[contract].hex;
    const size_t digits = strcspn(hex, "\r\n");
    buffer_truncate(out, 0);
    uint8_t *code = buffer_extend(out, digits / 2);
    if (code && sodium_hex2bin(code, digits / 2, hex, digits, NULL, NULL, NULL) != 0)
        return error_set(err, ERR_FORMAT, "the built-in %s is damaged", contract_name(contract));
    for (int i = 0; i < contracts[contract].argument_count; i++)
        abi_put_arguments(
            out, ABI_ARGUMENTS(abi_address(deployment->at[contracts[contract].arguments[i]])));
    return buffer_status(out, err);
}

/* EIP-1014, with a salt of zero. */
static Address create2_address(Address creator, const Buffer *code) {
    Keccak hash = {0};
    keccak_add(&hash, "\xff", 1);
    keccak_add(&hash, creator.bytes, ADDRESS_BYTES);
    keccak_add_u64(&hash, 0);
    keccak_add_word(&hash, keccak256(code->data, code->size));
    return address_from_hash(keccak_finish(&hash));
}

Status deployment_expect(Address directory, Deployment *out, Error *err) {
    *out = (Deployment){.at[CONTRACT_DIRECTORY] = directory};
    Buffer code = {0};
    Status status = OK;
    for (Contract part = 0; part < CONTRACT_DIRECTORY && status == OK; part++) {
        status = deployment_creation_code(out, part, &code, err);
        out->at[part] = create2_address(directory, &code);
    }
    buffer_free(&code);
    return status;
}

static Status check_installed(Rpc *rpc, Address address, Contract part, Error *err) {
    Buffer code = {0};
    Status status = rpc_call_bytes(rpc, "eth_getCode", rpc_json_latest(address), &code, err);
    if (status == OK && code.size == 0)
        status = error_set(err, ERR_FORMAT,
                           "its %s contract is not installed; its deployer can "
                           "run `chain deploy` again",
                           contract_name(part));
    buffer_free(&code);
    return status;
}

Status deployment_check(Rpc *rpc, const Deployment *deployment, Error *err) {
    Deployment expected;
    TRY(deployment_expect(deployment->at[CONTRACT_DIRECTORY], &expected, err));
    for (Contract part = 0; part < CONTRACT_DIRECTORY; part++) {
        TRY(check_installed(rpc, deployment->at[part], part, err));
        if (!address_equal(deployment->at[part], expected.at[part]))
            return error_set(err, ERR_FORMAT,
                             "its %s contract is not the one built into this plykiln, and could "
                             "keep your stake; --trust-contract uses it anyway",
                             contract_name(part));
    }
    return OK;
}

static Status parse_directory(const Buffer *reply, Deployment *out, Error *err) {
    AbiReader r = abi_reader(reply);
    const uint64_t version = abi_read_u64(&r, UINT32_MAX);
    if (!r.failed && version != PROTOCOL_VERSION)
        return error_set(err, ERR_FORMAT, "it speaks version %u of the protocol, and plykiln %d",
                         (unsigned)version, PROTOCOL_VERSION);
    for (int i = 0; i < CONTRACT_DIRECTORY; i++) out->at[i] = abi_read_address(&r);
    if (!r.failed) return OK;
    return error_set(err, ERR_FORMAT,
                     "this chain has no plykiln directory there; check --rpc and --contract, or "
                     "run `chain deploy`");
}

Status deployment_look_up(Rpc *rpc, Address directory, Deployment *out, Error *err) {
    Buffer data = {0};
    abi_put_call(&data, "contracts()", ABI_NO_ARGUMENTS);
    Status status = rpc_view(rpc, directory, &data, &data, err);
    if (status == OK || status == ERR_REFUSED)
        status =
            error_prefix(err, parse_directory(&data, out, err), "%s", address_text(directory).text);
    out->at[CONTRACT_DIRECTORY] = directory;
    buffer_free(&data);
    return status;
}

json_t *deployment_json(const Deployment *deployment) {
    json_t *object = json_object();
    for (int i = 0; i < CONTRACT_COUNT; i++)
        json_object_set_new(object, contracts[i].name,
                            json_string(address_text(deployment->at[i]).text));
    return object;
}

Status deployment_save(Address directory, const char *path, Error *err) {
    return stored_json_write(path, FORMAT,
                             json_pack("{s:s}", "directory", address_text(directory).text), err);
}

Status deployment_load(const char *path, Address *directory, Error *err) {
    *directory = (Address){0};
    if (!path_exists(path)) return OK;
    json_t *file;
    TRY(stored_json_read(path, FORMAT, &file, err));
    const Status status = address_parse(rpc_field_text(file, "directory"), directory, err);
    json_decref(file);
    return error_prefix(err, status, "%s", path);
}
