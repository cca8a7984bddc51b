/* builder.h: graphs and networks for tests, where a failure fails the test. */
#pragma once
#include "nn/optimizer.h"
#include "tests/support/test.h"

static inline Graph *new_graph(void) {
    Error err;
    Graph *graph;
    ASSERT_OK(graph_create(&graph, &err), err);
    return graph;
}

static inline NodeId add_node(Graph *graph, NodeSpec spec) {
    Error err;
    NodeId id;
    ASSERT_OK(graph_add(graph, &spec, &id, &err), err);
    return id;
}

static inline Backend *new_backend(const char *device, int threads) {
    Error err;
    Backend *be;
    ASSERT_OK(backend_open(&(BackendOptions){device, threads}, &be, &err), err);
    return be;
}

static inline Network *new_network(Backend *be, const Graph *graph, NetworkMode mode, int batch) {
    Error err;
    Network *net;
    ASSERT_OK(network_create(be, graph, &(NetworkOptions){mode, batch}, &net, &err), err);
    return net;
}
