/* identity.h: tells a rebuilt engine, or one with a new net, from the one that began some work. */
#pragma once
#include "uci/client.h"

/* Both are stored, so what goes into either must not change. Of the files that an engine is given,
 * only nets count: others, such as logs, change without changing how it plays. */
typedef struct {
    uint64_t named;   /* The bytes of the command's program, and of the nets that it names. */
    uint64_t running; /* The programs, arguments and nets that run behind any shell script. */
} EngineIdentity;

/* `client` is the command, started. */
EngineIdentity engine_identity(const char *command, const UciClient *client);
void engine_identity_add_option(EngineIdentity *identity, const char *name, const char *value);
