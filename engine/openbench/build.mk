# OpenBench builds an engine with `make EXE=NAME [EVALFILE=NET]`: one file, with that net built in as
# its default.

ifeq ($(origin EXE),command line)
.DEFAULT_GOAL := openbench
endif

OPENBENCH_NETS := $(if $(EVALFILE),$(BUILD)/engine/openbench/evalfile.o)

# It comes before the archive, and so stands in for the usual lib/search/nets.o.
$(BUILD)/engine/openbench/evalfile.o: lib/search/nets.c FORCE
	@mkdir -p $(@D)
	$(call show,CC)$(COMPILE) '-DEVALFILE="$(EVALFILE)"' -c $< -o $@

# The short search makes a net that the engine cannot play a failure of the build.
.PHONY: openbench
openbench: $(OPENBENCH_NETS) $(BUILD)/engine/main.o $(BUILD)/libengine.a $(LIB_ARCHIVE)
	$(if $(EXE),,$(error name the program to build with EXE=))
	$(call show,LINK)$(LINK) $^ $(LIBS_engine) $(RUNTIME_LIBS) -o '$(EXE)'
	@'$(if $(filter /%,$(EXE)),,./)$(EXE)' bench --depth 1 >/dev/null || { rm -f '$(EXE)'; exit 1; }
