/* onnx.h: a net as an ONNX model with a dynamic batch (docs/net-format.md). */
#pragma once
#include "model/net.h"

MUST_CHECK Status onnx_write(const Net *net, const char *path, Error *err);
