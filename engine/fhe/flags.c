#include "engine/fhe/flags.h"

#include "base/file.h"
#include "engine/nets.h"

static const char *net_name, *parameters_name;

const Option fhe_net_flags[] = {
    {"net", 0, "NET", "An exported net with polynomial activations", OPTION_TEXT(&net_name),
     .required = true},
    {"parameters", 0, "SET",
     "S13, S14, S14D, S15 or N:BASE+LEVELSxSCALE+SPECIAL (default: S14, or for a deeper net the "
     "next that is enough)",
     OPTION_TEXT(&parameters_name)},
    {0},
};

static Status open_description(FheDescription **description, Error *err) {
    if (parameters_name)
        return error_set(err, ERR_USAGE, "--parameters: a description already names its own");
    json_t *json = NULL;
    TRY(json_read_file(net_name, FHE_DESCRIPTION_MAX_BYTES, &json, err));
    const Status status = fhe_description_from_json(json, net_name, description, err);
    json_decref(json);
    return status;
}

Status fhe_open_flags(bool or_description, Net **net, FheDescription **description, Error *err) {
    *net = NULL;
    *description = NULL;
    if (or_description && path_has_suffix(net_name, ".json"))
        return open_description(description, err);
    CkksParameters parameters;
    if (parameters_name)
        TRY(error_prefix(err, ckks_parameters_parse(parameters_name, &parameters, err),
                         "--parameters"));
    TRY(nets_open(net_name, net, err));
    const Status status =
        fhe_describe_net(*net, parameters_name ? &parameters : NULL, description, err);
    return error_prefix(err, status, "%s", net_name);
}
