/* targets.h: the positions that a model, or one of its heads, has something to learn from. */
#pragma once
#include "base/buffer.h"
#include "model/model.h"
#include "shard/selector.h"

typedef struct {
    const Model *model;
    int head;
} ModelHead;

/* Each keeps the pointer. */
Selector targets_of_model(const Model *model);
Selector targets_of_head(const ModelHead *head);

/* Appends, say, "an eval or a result", and where to get what data does not come with. */
void targets_describe(unsigned labels, Buffer *text);
