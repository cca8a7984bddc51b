/* model_internal.h: what the model's parts share. */
#pragma once
#include "model/encoders/encoder.h"
#include "model/heads/head.h"

struct Model {
    Config *config;
    Builder built;
    Encoder encoder;
    Head heads[CONFIG_MAX_SECTIONS];
    int head_count, playing_count;
    const Head *order[CONFIG_MAX_SECTIONS];  /* Those that play come first. */
    const Head *by_role[HEAD_PLAYING_ROLES]; /* NULL where there is none. */
    bool reads_board; /* An input or a target needs a View's `board`. An NNUE's do not. */
    ModelInfo info;
};
