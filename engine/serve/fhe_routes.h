/* fhe_routes.h: encrypted play over HTTP: /fhe/net, /fhe/keys and /fhe/infer. */
#pragma once
#include "engine/serve/route.h"

typedef struct FheRoutes FheRoutes;

/* Prepares the named net, with parameters as ckks_parameters_parse reads them or NULL. */
MUST_CHECK Status fhe_routes_create(const char *net_name, const char *parameters_name, int threads,
                                    FheRoutes **out, Error *err);
void fhe_routes_free(FheRoutes *routes);        /* Accepts NULL. */
RouteTable fhe_routes_table(FheRoutes *routes); /* NULL gives an empty one. */
