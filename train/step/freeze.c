#include "train/step/freeze.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "model/config.h"

/* A pattern also takes in everything inside the nodes that it names. */
static bool node_matches(const char *pattern, const char *name) {
    char outer[NODE_NAME_SIZE];
    snprintf(outer, sizeof outer, "%s", name);
    while (fnmatch(pattern, outer, 0) != 0) {
        char *dot = strrchr(outer, '.');
        if (!dot) return false;
        *dot = '\0';
    }
    return true;
}

static bool freeze_matching(Graph *graph, const char *pattern) {
    bool found = false;
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        if (!node->params[0] || !node_matches(pattern, node->spec.name)) continue;
        graph_freeze(graph, id);
        found = true;
    }
    return found;
}

Status freeze_nodes(Graph *graph, const char *patterns, Error *err) {
    static const char separators[] = ", \t";
    for (const char *at = patterns; *(at += strspn(at, separators));
         at += strcspn(at, separators)) {
        char pattern[CONFIG_MAX_LINE];
        snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(at, separators), at);
        if (!freeze_matching(graph, pattern))
            return error_set(
                err, ERR_FORMAT,
                "freeze: no node with weights matches '%s'; `plykiln-train info` lists "
                "the nodes",
                pattern);
    }
    if (graph_trainable_count(graph) > 0) return OK;
    return error_set(err, ERR_FORMAT, "no weights are left to train");
}
