#include "chain/evm/transaction.h"

#include <secp256k1_recovery.h>

#include "chain/evm/curve.h"
#include "chain/evm/keccak.h"
#include "chain/evm/rlp.h"

enum { EIP155_V_BASE = 35 };

static Status encode(const Transaction *tx, Word v, const Word signature[2], Buffer *out,
                     Error *err) {
    buffer_truncate(out, 0);
    rlp_put_number(out, word_from_u64(tx->nonce));
    rlp_put_number(out, word_from_u64(tx->gas_price_wei));
    rlp_put_number(out, word_from_u64(tx->gas));
    rlp_put_bytes(out, tx->to.bytes, address_is_zero(tx->to) ? 0 : ADDRESS_BYTES);
    rlp_put_number(out, tx->value_wei);
    rlp_put_bytes(out, buffer_text(&tx->data), tx->data.size);
    rlp_put_number(out, v);
    rlp_put_number(out, signature[0]);
    rlp_put_number(out, signature[1]);
    rlp_close_list(out, 0);
    return buffer_status(out, err);
}

Status transaction_sign(const Transaction *tx, const Word *secret_key, Buffer *raw, Error *err) {
    Word signature[2] = {0};
    TRY(encode(tx, word_from_u64(tx->chain_id), signature, raw, err));
    const Word digest = keccak256(raw->data, raw->size);
    secp256k1_ecdsa_recoverable_signature recoverable;
    if (!secp256k1_ecdsa_sign_recoverable(curve_context(), &recoverable, digest.bytes,
                                          secret_key->bytes, NULL, NULL))
        return error_set(err, ERR_FORMAT, "the account's key is not a secp256k1 key");
    int parity = 0;
    secp256k1_ecdsa_recoverable_signature_serialize_compact(curve_context(), (uint8_t *)signature,
                                                            &parity, &recoverable);
    Word v = word_from_u64(EIP155_V_BASE + (uint64_t)parity);
    if (!word_add_multiple(&v, word_from_u64(tx->chain_id), 2))
        return error_set(err, ERR_LIMIT, "the chain id is too large");
    return encode(tx, v, signature, raw, err);
}
