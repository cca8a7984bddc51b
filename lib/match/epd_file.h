/* epd_file.h: files with a position on each line, as books and test suites come. */
#pragma once
#include "base/input.h"

/* Whether one of the input's first lines starts like a FEN. Consumes nothing. */
MUST_CHECK Status epd_detect(Input *input, bool *is_epd, Error *err);
/* As input_read_line, passing over blank lines and # comments. */
MUST_CHECK Status epd_next_line(Input *input, char **line, Error *err);
