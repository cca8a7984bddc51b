#include "search/nets.h"

#include <string.h>

#include "base/embed.h"

#ifdef EVALFILE /* See engine/openbench/build.mk. */
EMBED_FILE(nnue_net, EVALFILE);
#else
EMBED_FILE(nnue_net, "data/nets/nnue.safetensors");
#endif
EMBED_FILE(human_net, "data/nets/human.safetensors");
EMBED_FILE(fhe_net, "data/nets/fhe.safetensors");

typedef struct {
    const char *name, *bytes, *end;
} BuiltinNet;

static const BuiltinNet builtins[] = {
    {NET_DEFAULT, nnue_net, nnue_net_end},
    {NET_HUMAN, human_net, human_net_end},
    {NET_FHE, fhe_net, fhe_net_end},
    {0},
};

static const BuiltinNet *find_builtin(const char *name) {
    for (const BuiltinNet *net = builtins; net->name; net++)
        if (strcmp(name, net->name) == 0) return net;
    return NULL;
}

const char *nets_builtin_name(int index) { return builtins[index].name; }

Status nets_open(const char *name, Net **out, Error *err) {
    const BuiltinNet *net = find_builtin(name);
    if (net) return net_parse(net->bytes, (size_t)(net->end - net->bytes), name, out, err);
    *out = NULL;
    if (strcmp(name, "-") == 0)
        return error_set(err, ERR_USAGE, "a net cannot come from standard input; name a file");
    return net_read(name, out, err);
}
