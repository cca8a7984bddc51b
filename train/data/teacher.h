/* teacher.h: a trained net whose policy becomes the target of the net in training. */
#pragma once
#include "model/net.h"

/* Reads the net, and checks that it has a policy and that the student would learn from one. */
MUST_CHECK Status teacher_net_read(const char *path, const Model *student, Net **out, Error *err);
/* Of its weights, and never 0. It is 0 for NULL. */
uint64_t teacher_net_fingerprint(const Net *net);

/* The net on a back end of its own. It belongs to one thread at a time. */
typedef struct Teacher Teacher;

/* Call teacher_close even after a failure. */
MUST_CHECK Status teacher_open(const Net *net, const BackendOptions *device, Teacher **out,
                               Error *err);
void teacher_close(Teacher *teacher); /* Accepts NULL. */
/* Replaces each sample's visits with the teacher's likeliest moves, in proportion to its policy. */
MUST_CHECK Status teacher_label(Teacher *teacher, Sample *samples, size_t count, Error *err);
