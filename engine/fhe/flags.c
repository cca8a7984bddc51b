#include "engine/fhe/flags.h"

#include <string.h>

#include "base/shipped.h"
#include "search/nets.h"

static const char *net_name = NET_FHE, *parameters_name;

const Option fhe_net_flags[] = {
    {"net", 0, "NET", FHE_NET_HELP, OPTION_TEXT(&net_name)},
    {"parameters", 0, "SET",
     "S13, S14, S14D, S15 or N:BASE+LEVELSxSCALE+SPECIAL (default: S14, or for a deeper net the "
     "next that is enough)",
     OPTION_TEXT(&parameters_name)},
    {0},
};

static Status open_description(FheDescription **description, Error *err) {
    if (parameters_name)
        return error_set(err, ERR_USAGE, "--parameters: a description already names its own");
    return fhe_description_read(net_name, description, err);
}

/* A name that is both a net's and a config's means the net. */
static bool names_config(void) {
    Path path;
    return path_has_suffix(net_name, ".ini") ||
           (strcmp(net_name, NET_FHE) != 0 &&
            shipped_resolve(SHIPPED_NET, net_name, &path, NULL) != OK &&
            shipped_resolve(SHIPPED_CONFIG, net_name, &path, NULL) == OK);
}

static Status open_config(const CkksParameters *parameters, FheDescription **description,
                          Error *err) {
    Config *config = NULL;
    TRY(config_read(net_name, NULL, 0, &config, err));
    const Status status = fhe_describe_config(config, parameters, description, err);
    config_free(config);
    return error_prefix(err, status, "%s", net_name);
}

Status fhe_open_flags(FheNetSource source, Net **net, FheDescription **description, Error *err) {
    *net = NULL;
    *description = NULL;
    if (source == FHE_OR_DESCRIPTION && path_has_suffix(net_name, ".json"))
        return open_description(description, err);
    CkksParameters given;
    const CkksParameters *parameters = parameters_name ? &given : NULL;
    if (parameters)
        TRY(error_prefix(err, ckks_parameters_parse(parameters_name, &given, err), "--parameters"));
    if (source == FHE_OR_CONFIG && names_config()) return open_config(parameters, description, err);
    TRY(nets_open(net_name, net, err));
    return error_prefix(err, fhe_describe_net(*net, parameters, description, err), "%s", net_name);
}
