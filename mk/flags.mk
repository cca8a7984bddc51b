# Compilers, flags and libraries. VARIANT picks a build; each has its own folder under build/.

VARIANT ?= release
BUILD := build/$(VARIANT)
BIN := $(if $(filter release,$(VARIANT)),bin,$(BUILD)/bin)
LIBEXEC := $(BIN:bin=libexec)/plykiln

CFLAGS_release := -O2
CFLAGS_asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
CFLAGS_tsan := -O1 -fsanitize=thread
CFLAGS_fuzz := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
CFLAGS_aarch64 = -O2 --sysroot=$(SYSROOT)
ifndef CFLAGS_$(VARIANT)
$(error VARIANT must be release, asan, tsan, fuzz or aarch64)
endif
ifeq ($(VARIANT),fuzz)
CC := clang
endif

CCACHE ?= $(shell command -v ccache)
PKG_CONFIG ?= pkg-config

# Cross-built, against the libraries that `make aarch64` unpacks.
SYSROOT := build/sysroot-aarch64
ifeq ($(VARIANT),aarch64)
CC := aarch64-linux-gnu-gcc
MPICC :=
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
    PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig $(PKG_CONFIG)
LDFLAGS += $(patsubst %,-Xlinker -rpath-link=$(SYSROOT)/%/aarch64-linux-gnu,lib usr/lib)
endif

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
    -Wno-missing-field-initializers
# CI sets WERROR=1. A user's newer compiler may warn of new things, which must not stop a build.
ifeq ($(WERROR),1)
WARNINGS += -Werror
endif

# Sources that are compiled twice, once for each instruction set.
SIMD_SOURCES := lib/nn/cpu/simd/%.c
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
ARCH_FLAGS := -mpopcnt
else
UNBUILT_SOURCES := %_avx2.c %_avx512.c $(SIMD_SOURCES)
endif
AVX2_FLAGS := -mavx2 -mfma -mbmi -mbmi2
AVX512_FLAGS := $(AVX2_FLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl
isa_flags = $(if $(filter %_avx2.c,$(1)),$(AVX2_FLAGS)) \
    $(if $(filter %_avx512.c $(SIMD_SOURCES),$(1)),$(AVX512_FLAGS))

HDF5_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags hdf5 2>/dev/null))
HDF5_LIBS := $(shell $(PKG_CONFIG) --libs hdf5 2>/dev/null || echo -lhdf5)

BASE_CPPFLAGS := -Ilib -I. -D_GNU_SOURCE $(HDF5_CPPFLAGS)
BASE_CFLAGS := -std=c11 -g1 -pthread -fopenmp -fno-math-errno $(ARCH_FLAGS) $(WARNINGS) \
    $(CFLAGS_$(VARIANT))

# A build.mk adds to LOCAL_CFLAGS for its own objects. programs.mk names each program's libraries.
COMPILE = $(CCACHE) $(CC) $(BASE_CPPFLAGS) $(CPPFLAGS) $(BASE_CFLAGS) $(LOCAL_CFLAGS) $(CFLAGS)
LINK = $(CC) $(BASE_CFLAGS) $(CFLAGS) -Wl,--as-needed $(LDFLAGS)

# lib/nn/cpu has to set GOMP_SPINCOUNT before libgomp reads it, and a shared library would start
# first. Without gcc's archive, the shared one is used with its own default.
ifeq ($(findstring clang,$(shell $(CC) --version)),)
OPENMP_ARCHIVE := $(wildcard $(filter /%,$(shell $(CC) -print-file-name=libgomp.a)))
endif
RUNTIME_LIBS := $(OPENMP_ARCHIVE) -ldl -lm

# V=1 shows whole commands, and --silent none.
show = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@printf '  %-5s %s\n' '$(1)' '$@'; )
