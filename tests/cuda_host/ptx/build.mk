# The very objects of the real back end, linked to the emulator in place of NVIDIA's runtime. Their
# kernels run on an interpreter of the PTX that they hold.

.PHONY: cuda-ptx test-cuda-ptx
PTX_LIBRARY := build/release/cuda-ptx/libplykiln-cuda.so

ifeq ($(and $(CUDA_LIBRARY),$(filter release,$(VARIANT))),)
cuda-ptx:
else
PTX_SOURCES := $(filter-out %/runtime.cpp %/test_interpreter.cpp,$(wildcard tests/cuda_host/ptx/*.cpp))
PTX_OBJECTS := $(PTX_SOURCES:%=$(BUILD)/%.o)
PTX_NVCC_OBJECTS := $(addprefix build/cuda/tests/cuda_host/,ptx/runtime.cpp.o declared_costs.cpp.o)

# Loops over a warp's lanes become vector instructions.
$(PTX_OBJECTS): LOCAL_CXXFLAGS := -O2 -ftree-vectorize -march=native -ffp-contract=off \
    -fno-trapping-math -fno-sanitize=alignment

# The back end opens cuBLAS and NCCL by name, and finds links to this library beside it.
$(PTX_LIBRARY): $(CUDA_OBJECTS) $(PTX_NVCC_OBJECTS) $(PTX_OBJECTS) \
        $(patsubst %,$(BUILD)/%.o,$(wildcard tests/cuda_host/emulator/*.cpp))
	@mkdir -p $(@D)
	$(call show,LINK)$(CXX) -shared -pthread -Wl,-z,defs,-z,nodelete,--disable-new-dtags,-rpath,'$$ORIGIN' \
	    -Wl,--wrap=$(PROFILE_END) $^ -ldl -o $@
	@for name in $$(grep -aohE 'lib(cublas|cublasLt|nccl)\.so\.[0-9]+' $(filter %.cpp.o,$(CUDA_OBJECTS))); do \
	    ln -sf $(@F) $(@D)/$$name; done

cuda-ptx: $(PTX_LIBRARY) $(BIN)/plykiln-op-check
test-programs: cuda-ptx

-include $(PTX_NVCC_OBJECTS:.o=.d)
endif

test-cuda-ptx: programs cuda-ptx
	@tests/run $(wildcard tests/cuda_host/ptx/test_*.sh)
