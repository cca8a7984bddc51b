#include "engine/fhe/description.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

FheIdText fhe_id_text(FheId id) {
    FheIdText out;
    sodium_bin2hex(out.text, sizeof out.text, id.bytes, sizeof id.bytes);
    return out;
}

bool fhe_id_parse(const char *text, FheId *id) {
    return strlen(text) == 2 * sizeof id->bytes &&
           sodium_hex2bin(id->bytes, sizeof id->bytes, text, strlen(text), NULL, NULL, NULL) == 0;
}

bool fhe_id_equal(FheId a, FheId b) { return memcmp(a.bytes, b.bytes, FHE_ID_BYTES) == 0; }

static FheId identify(const Net *net) {
    const char *config = config_text(net_config(net));
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, FHE_ID_BYTES);
    crypto_generichash_update(&state, (const uint8_t *)config, strlen(config) + 1);
    crypto_generichash_update(&state, (const uint8_t *)net_weights(net),
                              graph_weight_count(net_graph(net)) * sizeof(float));
    FheId id;
    crypto_generichash_final(&state, id.bytes, FHE_ID_BYTES);
    return id;
}

static Status choose_parameters(int depth, CkksParameters *chosen, Error *err) {
    static const char *const names[] = {"S14", "S14D", "S15"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY(ckks_parameters_parse(names[i], chosen, err));
        if (chosen->levels >= depth) break;
    }
    return OK;
}

static Status fill(FheDescription *d, const Config *config, const CkksParameters *parameters,
                   Error *err) {
    TRY(model_create(config, (ModelOptions){0}, &d->model, err));
    TRY(fhe_plan_compile(model_graph(d->model), NULL, &d->plan, err));
    const ModelInfo *info = model_info(d->model);
    if (!info->has_policy && !d->plan.many_boards)
        return error_set(err, ERR_UNSUPPORTED,
                         "a net with no policy head must be of dense layers to run encrypted, so "
                         "that one query can score 64 successors");
    CkksParameters chosen;
    if (!parameters) TRY(choose_parameters(fhe_input_level(d), &chosen, err));
    TRY(ckks_context_create(parameters ? parameters : &chosen, &d->context, err));
    return layout_check(d->context, &d->plan, &d->needs, err);
}

static Status describe(const Config *config, FheId net_id, const CkksParameters *parameters,
                       FheDescription **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) return error_no_memory(err);
    (*out)->net_id = net_id;
    const Status status = fill(*out, config, parameters, err);
    if (status == OK) return OK;
    fhe_description_free(*out);
    *out = NULL;
    return status;
}

Status fhe_describe_net(const Net *net, const CkksParameters *parameters, FheDescription **out,
                        Error *err) {
    return describe(net_config(net), identify(net), parameters, out, err);
}

Status fhe_describe_config(const Config *config, const CkksParameters *parameters,
                           FheDescription **out, Error *err) {
    return describe(config, (FheId){0}, parameters, out, err);
}

static FheIdText checksum_of(const char *config) {
    XXH128_canonical_t hash;
    FheId id;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(config, strlen(config)));
    memcpy(id.bytes, hash.digest, sizeof id.bytes);
    return fhe_id_text(id);
}

Status fhe_description_from_json(const json_t *json, const char *origin, FheDescription **out,
                                 Error *err) {
    *out = NULL;
    const json_int_t version = json_integer_value(json_object_get(json, "format_version"));
    if (version > FHE_DESCRIPTION_VERSION)
        return error_set(err, ERR_UNSUPPORTED, "%s: format version %lld is newer than this program",
                         origin, (long long)version);
    const char *id_text = json_string_value(json_object_get(json, "net_id"));
    const char *set_name = json_string_value(json_object_get(json, "parameters"));
    const char *text = json_string_value(json_object_get(json, "config"));
    FheId net_id;
    if (version < 1 || !id_text || !set_name || !text || !fhe_id_parse(id_text, &net_id))
        return error_set(err, ERR_FORMAT, "%s: not the description of an encrypted net", origin);
    /* Without the weights the id proves nothing, and a changed config could misread every reply. */
    const char *checksum = json_string_value(json_object_get(json, "config_checksum"));
    if (checksum && strcmp(checksum, checksum_of(text).text) != 0)
        return error_set(err, ERR_FORMAT, "%s: damaged: its config does not match its checksum",
                         origin);
    CkksParameters parameters;
    TRY(error_prefix(err, ckks_parameters_parse(set_name, &parameters, err), "%s", origin));
    Config *config = NULL;
    TRY(config_parse(text, origin, NULL, 0, &config, err));
    const Status status = describe(config, net_id, &parameters, out, err);
    config_free(config);
    return error_prefix(err, status, "%s", origin);
}

Status fhe_description_read(const char *path, FheDescription **out, Error *err) {
    json_t *json = NULL;
    *out = NULL;
    TRY(json_read_file(path, FHE_DESCRIPTION_MAX_BYTES, &json, err));
    const Status status = fhe_description_from_json(json, path, out, err);
    json_decref(json);
    return status;
}

json_t *fhe_description_to_json(const FheDescription *description) {
    char set_name[CKKS_PARAMETERS_NAME_SIZE];
    ckks_parameters_name(&description->context->parameters, set_name);
    json_t *config = json_text(config_text(model_config(description->model)));
    if (!config) return NULL;
    return json_pack("{s:i,s:s,s:s,s:o,s:s}", "format_version", FHE_DESCRIPTION_VERSION, "net_id",
                     fhe_id_text(description->net_id).text, "parameters", set_name, "config",
                     config, "config_checksum", checksum_of(json_string_value(config)).text);
}

void fhe_description_free(FheDescription *description) {
    if (!description) return;
    fhe_plan_free(&description->plan);
    ckks_context_free(description->context);
    model_free(description->model);
    free(description);
}
