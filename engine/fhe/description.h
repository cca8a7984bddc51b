/* description.h: what client and server both know of a net: its config, an id that stands for its
 * weights, and the parameters. The plan, the packing and the list of keys all follow from those. */
#pragma once
#include "base/json.h"
#include "engine/fhe/layout.h"
#include "model/net.h"

enum { FHE_ID_BYTES = 16, FHE_DESCRIPTION_VERSION = 1, FHE_DESCRIPTION_MAX_BYTES = 1 << 20 };

typedef struct {
    uint8_t bytes[FHE_ID_BYTES];
} FheId;

typedef struct {
    char text[2 * FHE_ID_BYTES + 1];
} FheIdText;

FheIdText fhe_id_text(FheId id);
MUST_CHECK bool fhe_id_parse(const char *text, FheId *id);
bool fhe_id_equal(FheId a, FheId b);

typedef struct {
    Model *model;
    FheId net_id;
    CkksContext *context;
    FhePlan plan; /* Without weights. */
    KeyNeeds needs;
} FheDescription;

/* With no parameters, takes S14 or, for a deeper net, the first of S14D and S15 that is enough. */
MUST_CHECK Status fhe_describe_net(const Net *net, const CkksParameters *parameters,
                                   FheDescription **out, Error *err);
/* The same before there are weights. Its id is zeros, so it is only good for showing. */
MUST_CHECK Status fhe_describe_config(const Config *config, const CkksParameters *parameters,
                                      FheDescription **out, Error *err);
MUST_CHECK Status fhe_description_from_json(const json_t *json, const char *origin,
                                            FheDescription **out, Error *err);
MUST_CHECK Status fhe_description_read(const char *path, FheDescription **out, Error *err);
json_t *fhe_description_to_json(const FheDescription *description);
void fhe_description_free(FheDescription *description); /* Accepts NULL. */

static inline int fhe_input_level(const FheDescription *d) {
    return fhe_plan_output(&d->plan)->depth;
}

static inline int fhe_input_pieces(const FheDescription *d) {
    return layout_pieces(d->context, d->plan.stages[0].channels);
}
