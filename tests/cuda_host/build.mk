# The CUDA back end built by the host compiler against the emulator. With PLYKILN_CUDA_LIBRARY set to
# it, any program runs its `--device cuda` path with no GPU.

# The programs that load it must have the same sanitizer's run time.
ifneq ($(and $(filter default,$(origin CXX)),$(findstring clang,$(CC))),)
CXX := $(subst clang,clang++,$(CC))
endif

CUDA_HOST_LIBRARY := $(BUILD)/libplykiln-cuda-host.so
EMULATOR_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(call find_files,tests/cuda_host/emulator,*.cpp))
CUDA_HOST_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(CUDA_SOURCES) tests/cuda_host/declared_costs.cpp)
PROFILE_END := _Z11profile_endR3GpuRK4Cost

# A GPU faults on a misaligned access, so every build traps one. The kernels are templates by the
# hundred, which more optimisation or the rest of UBSan would take minutes to compile.
CUDA_HOST_FLAGS_asan := -Og -fsanitize=address
CUDA_HOST_FLAGS := -std=c++17 -g1 -fno-var-tracking -pthread -fno-math-errno -Ilib -I. -Itests/cuda_host/include \
    $(CUDA_CXXFLAGS) -O1 $(CUDA_HOST_FLAGS_$(VARIANT)) \
    -fsanitize=alignment -fsanitize-undefined-trap-on-error \
    $(filter-out %-prototypes,$(WARNINGS)) -Wno-unknown-pragmas \
    -DEMULATOR_LIBRARY='"$(notdir $(CUDA_HOST_LIBRARY))"'

$(EMULATOR_OBJECTS): LOCAL_CXXFLAGS := -O3 -fno-sanitize=alignment -fno-semantic-interposition

$(BUILD)/cuda-host-flags: FORCE
	@$(call record,$(CXX) $(CUDA_HOST_FLAGS))

define compile_for_host
	@mkdir -p $(@D)
	$(call show,CXX)$(CCACHE) $(CXX) $(CUDA_HOST_FLAGS) $(LOCAL_CXXFLAGS) -MMD -MP -x c++ -c $< -o $@
endef
$(BUILD)/%.cu.o: %.cu $(BUILD)/cuda-host-flags
	$(compile_for_host)
$(BUILD)/%.cpp.o: %.cpp $(BUILD)/cuda-host-flags
	$(compile_for_host)

# The back end finds the emulators for cuBLAS and NCCL by opening this very library under its name.
$(CUDA_HOST_LIBRARY): $(CUDA_HOST_OBJECTS) $(EMULATOR_OBJECTS)
	$(call show,LINK)$(CXX) $(CUDA_HOST_FLAGS) -shared -Wl,-soname,$(@F),-z,nodelete -Wl,--wrap=$(PROFILE_END) $^ \
	    -ldl -o $@

$(BUILD)/tests/cuda_host/test_device.o build/lint/tests/cuda_host/test_device.c.tidy: \
    BASE_CPPFLAGS += -DCUDA_HOST_LIBRARY='"$(CUDA_HOST_LIBRARY)"'
$(eval $(call test_rule,$(BUILD)/tests/cuda_host/test_device))

$(BUILD)/tests/cuda_host/test_curand.cpp.o: LOCAL_CXXFLAGS := -DCUDA_LIBRARY_DIR='"$(CUDA_LIBRARY_DIR)"'
$(BUILD)/tests/cuda_host/test_emulator: $(EMULATOR_OBJECTS)
$(BUILD)/tests/cuda_host/test_emulator $(BUILD)/tests/cuda_host/test_curand: %: %.cpp.o
	$(call show,LINK)$(CXX) $(CUDA_HOST_FLAGS) $^ -ldl -o $@

$(BIN)/plykiln-gpu-steps: $(BUILD)/tests/cuda_host/gpu_steps.o $(BUILD)/libtrain.a $(LIB_ARCHIVE)
	@mkdir -p $(@D)
	$(call show,LINK)$(LINK) $^ $(LDLIBS) -o $@

.PHONY: cuda-host cuda-host-tests test-cuda-host test-cuda-barriers
cuda-host: $(CUDA_HOST_LIBRARY) $(BIN)/plykiln-op-check $(BIN)/plykiln-gpu-steps
cuda-host-tests: cuda-host $(addprefix $(BUILD)/tests/cuda_host/test_,device emulator)
c-tests: cuda-host-tests
test-programs: build/release/tests/cuda_host/test_curand

CUDA_HOST_TESTS := build/release/tests/cuda_host/test_curand build/asan/tests/cuda_host/test_emulator \
    build/asan/tests/cuda_host/test_device
EXTRA_TESTS += $(CUDA_HOST_TESTS)

test-cuda-host: programs cuda-host build/release/tests/cuda_host/test_curand
	@$(MAKE) VARIANT=asan cuda-host-tests
	@tests/run $(wildcard tests/cuda_host/test_*.sh) $(CUDA_HOST_TESTS)

test-cuda-barriers: cuda-host
	@tests/cuda_host/drop-barriers
