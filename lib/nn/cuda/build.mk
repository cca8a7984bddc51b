# The CUDA back end, a shared object that the programs load at run time. `make` builds it wherever
# nvcc is found; NVCC= leaves it out, and CUDA_ARCHS=90 builds for one kind of card, which is quicker.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
NVCC_ARCHS := $(patsubst sm_%,%,$(if $(NVCC),$(shell $(NVCC) --list-gpu-code 2>/dev/null)))
# Code for sm_80 also runs on sm_86 and sm_89. Other cards compile the PTX of the last one.
CUDA_ARCHS ?= $(filter $(NVCC_ARCHS),75 80 90 100 120)

CUDA_SOURCES := $(call find_files,lib/nn/cuda,*.cu) $(call find_files,lib/nn/cuda,*.cpp)
CUDA_CXXFLAGS := -fPIC -fvisibility=hidden -fno-strict-aliasing

.PHONY: cuda
ifeq ($(NVCC),)
cuda:
	@echo 'nvcc was not found, so the CUDA back end is left out'
# sm_90 came in the same release as the launch call that we use.
else ifeq ($(filter 90,$(NVCC_ARCHS)),)
all: cuda
cuda:
	@echo '$(NVCC) is not a working nvcc of CUDA 11.8 or later, so the CUDA back end is left out'
else
CUDA_LIBRARY := bin/libplykiln-cuda.so
CUDA_OBJECTS := $(CUDA_SOURCES:%=build/cuda/%.o)
CUDA_LIBRARY_DIR := $(realpath $(dir $(realpath $(NVCC)))../lib64)
CUDA_WARNINGS := -Xcompiler -Wall -Xptxas --warn-on-spills $(if $(filter 1,$(WERROR)),-Werror all-warnings)
# The cards from sm_90 on share one PTX. It is left uncompressed, for the emulator to read and run.
ptx_for = compute_$(if $(filter 1%,$(1)),90,$(1))
CUDA_PTX := $(call ptx_for,$(lastword $(CUDA_ARCHS)))
NVCC_FLAGS := -std=c++17 -O2 -Ilib --expt-relaxed-constexpr $(addprefix -Xcompiler ,$(CUDA_CXXFLAGS)) \
    $(foreach arch,$(CUDA_ARCHS),-gencode arch=$(call ptx_for,$(arch)),code=sm_$(arch)) \
    -gencode arch=$(CUDA_PTX),code=$(CUDA_PTX) --no-compress

all cuda: $(CUDA_LIBRARY)

build/cuda/flags: FORCE
	@$(call record,$(NVCC) $(NVCC_FLAGS))

# The log keeps the compiler's report of each kernel's registers and spills.
build/cuda/%.o: % build/cuda/flags
	@mkdir -p $(@D)
	$(call show,NVCC)$(CCACHE) $(NVCC) $(NVCC_FLAGS) $(CUDA_WARNINGS) -Xptxas --verbose \
	    -MMD -MP -MF $(@:.o=.d) -c $< -o $@ 2> $(@:.o=.log) || { cat $(@:.o=.log) >&2; exit 1; }
	@grep -Ev '^ptxas info|bytes stack frame' $(@:.o=.log) >&2 || true

# The runtime is linked in, and cuBLAS and NCCL are loaded once a GPU is found, so it loads anywhere.
$(CUDA_LIBRARY): $(CUDA_OBJECTS)
	@mkdir -p $(@D)
	$(call show,LINK)$(NVCC) -shared -cudart static -Xcompiler -static-libstdc++,-static-libgcc \
	    -Xlinker --exclude-libs,ALL,-z,defs,-z,nodelete \
	    $(if $(CUDA_LIBRARY_DIR),-L$(CUDA_LIBRARY_DIR) -Xlinker -rpath=$(CUDA_LIBRARY_DIR)) $^ -ldl -o $@

-include $(CUDA_OBJECTS:.o=.d)
endif

.PHONY: bundle
bundle: all $(BIN)/plykiln-op-check
	@scripts/dev/make-bundle
