# The very objects of the real back end, linked to the emulator in place of NVIDIA's runtime. Their
# kernels run on an interpreter of the PTX that they hold.

.PHONY: cuda-ptx test-cuda-ptx
PTX_LIBRARY := build/release/cuda-ptx/libplykiln-cuda.so

ifeq ($(and $(CUDA_LIBRARY),$(filter release,$(VARIANT))),)
cuda-ptx:
else
PTX_SOURCES := $(filter-out %/runtime.cpp,$(wildcard tests/cuda_host/ptx/*.cpp))
PTX_OBJECTS := $(PTX_SOURCES:%=$(BUILD)/%.o)
PTX_BUILD := build/cuda/tests/cuda_host
PTX_RUNTIME := $(PTX_OBJECTS) $(PTX_BUILD)/ptx/runtime.cpp.o \
    $(patsubst %,$(BUILD)/%.o,$(wildcard tests/cuda_host/emulator/*.cpp))

# Loops over a warp's lanes become vector instructions.
$(PTX_OBJECTS): LOCAL_CXXFLAGS := -O2 -ftree-vectorize -march=native -ffp-contract=off \
    -fno-trapping-math -fno-sanitize=alignment

# The back end opens cuBLAS and NCCL by name, and finds links to this library beside it.
$(PTX_LIBRARY): $(CUDA_OBJECTS) $(PTX_BUILD)/declared_costs.cpp.o $(PTX_RUNTIME)
	@mkdir -p $(@D)
	$(call show,LINK)$(CXX) -shared -pthread -Wl,-z,defs,-z,nodelete,--disable-new-dtags,-rpath,'$$ORIGIN' \
	    -Wl,--wrap=$(PROFILE_END) $^ -ldl -o $@
	@for name in $$(grep -aohE 'lib(cublas|cublasLt|nccl)\.so\.[0-9]+' $(filter %.cpp.o,$(CUDA_OBJECTS))); do \
	    ln -sf $(@F) $(@D)/$$name; done

$(dir $(PTX_LIBRARY))cases: $(PTX_BUILD)/ptx/cases.cu.o $(PTX_RUNTIME)
	@mkdir -p $(@D)
	$(call show,LINK)$(CXX) -pthread $^ -ldl -o $@

cuda-ptx: $(PTX_LIBRARY) $(dir $(PTX_LIBRARY))cases $(BIN)/plykiln-op-check $(BIN)/plykiln-gpu-steps
test-programs: cuda-ptx

-include $(call find_files,$(PTX_BUILD),*.d)
endif

test-cuda-ptx: programs cuda-ptx
	@tests/run $(wildcard tests/cuda_host/ptx/test_*.sh)
