/* model_internal.h: what the model's parts share. */
#pragma once
#include "model/encoders/encoder.h"
#include "model/heads/head.h"

struct Model {
    Config *config;
    Builder built;
    Encoder encoder;
    Head heads[HEAD_ROLE_COUNT];
    int head_count;
    const Head *by_role[HEAD_ROLE_COUNT]; /* NULL where there is none. */
    ModelInfo info;
};
