/* tensorboard.h: the records of a TensorBoard event file. Each call appends whole records. */
#pragma once
#include <stdint.h>

#include "base/buffer.h"

/* Opens a file. TensorBoard then drops what earlier files say of first_step and later steps. */
void tensorboard_begin(Buffer *out, double wall_time_s, int64_t first_step);
void tensorboard_scalar(Buffer *out, double wall_time_s, int64_t step, const char *tag,
                        float value);
