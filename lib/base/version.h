/* version.h: the version of the programs. Each stored format carries a version of its own. */
#pragma once

#define PLYKILN_VERSION "0.1.0"
