# plykiln: `make` builds the programs into bin/. docs/development.md lists the other targets.
# Sources are found by wildcard; a folder with rules of its own keeps them in a build.mk.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include mk/flags.mk mk/programs.mk

find_files = $(sort $(shell find $(1) -name node_modules -prune -o -name '$(2)' -print 2>/dev/null))
# Without the files of other instruction sets, and of parts that are left out.
c_sources = $(filter-out $(UNBUILT_SOURCES),$(call find_files,$(1),*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(SIMD_SOURCES),$(1))) \
    $(foreach isa,avx2 avx512,$(patsubst %.c,$(BUILD)/%.$(isa).o,$(filter $(SIMD_SOURCES),$(1))))

LIB_SOURCES := $(call c_sources,lib)
LIB_ARCHIVE := $(BUILD)/libplykiln.a
PROGRAM_ARCHIVES := $(patsubst %,$(BUILD)/lib%.a,$(PROGRAM_DIRS) chain)

.PHONY: all programs clean bench FORCE $(LEFT_OUT:%=without-%)
all: programs cuda
programs: $(PROGRAMS) $(HELPERS) $(LEFT_OUT:%=without-%)

# A helper from an earlier build would not match the new engine.
$(LEFT_OUT:%=without-%): without-%:
	@rm -f $(LIBEXEC)/plykiln-$*
	@echo '$* is left out: $(if $(filter $*,$(WITHOUT)),WITHOUT names it,it needs $(PACKAGES_$*))'

# Rewrites the target only when its text changes, so that what depends on it is rebuilt just then.
record = mkdir -p $(@D) && echo '$(strip $(1))' | cmp -s - $@ || echo '$(strip $(1))' > $@

$(BUILD)/flags: FORCE
	@$(call record,$(CC) $(BASE_CPPFLAGS) $(BASE_CFLAGS) $(CFLAGS) $(LDFLAGS))

# The compiler's dependency list misses files built in with EMBED_FILE, so they are added to it.
$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call show,CC)$(COMPILE) $(call isa_flags,$<) -MMD -MP -c $< -o $@
	@sed -n 's|^EMBED_FILE(.*"\(.*\)".*|$@: \1\n\1:|p' $< >> $(@:.o=.d)

# The member list is a prerequisite, so that a deleted source leaves the archive.
define archive_rules
$(1).members: FORCE
	@$$(call record,$(2))
$(1): $(call objects,$(2)) $(1).members
	@rm -f $$@
	$$(call show,AR)$$(AR) qcsT $$@ $$(filter %.o,$$^)
endef

$(eval $(call archive_rules,$(LIB_ARCHIVE),$(LIB_SOURCES)))
$(foreach dir,$(PROGRAM_DIRS) chain,$(eval \
    $(call archive_rules,$(BUILD)/lib$(dir).a,$(filter-out %/main.c,$(call c_sources,$(dir))))))

define link_program
	@mkdir -p $(@D)
	$(call show,LINK)$(LINK) $(filter %.o %.a,$^) $(LIBS_$*) $(RUNTIME_LIBS) -o $@
endef
$(PROGRAMS): $(BIN)/plykiln-%: $(BUILD)/%/main.o $(BUILD)/lib%.a $(LIB_ARCHIVE)
	$(link_program)

$(BIN)/plykiln-engine: | $(HELPERS)

.SECONDEXPANSION:
$(HELPERS): $(LIBEXEC)/plykiln-%: $(BUILD)/$$(MAIN_$$*).o $$(filter $(BUILD)/lib$$*.a,$(PROGRAM_ARCHIVES)) \
        $(BUILD)/libengine.a $(LIB_ARCHIVE)
	$(link_program)

bench: all
	scripts/bench

clean:
	rm -rf build bin libexec dist

include mk/test.mk mk/lint.mk mk/install.mk
include $(call find_files,lib $(PROGRAM_DIRS) chain tests,build.mk)
-include $(call find_files,$(BUILD),*.d)
