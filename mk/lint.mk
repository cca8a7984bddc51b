# Formatters, linters and type checkers. clang-tidy leaves a stamp a file, so a rerun checks only
# what changed.

CODE_DIRS := lib $(PROGRAM_DIRS) chain tests scripts packaging .ci
code_files = $(call find_files,$(CODE_DIRS),$(1))
scripts_run_by = $(shell find $(CODE_DIRS) -name node_modules -prune -o -type f ! -name '*.*' \
    -exec awk 'FNR == 1 && /^\#!.*$(1)/ { print FILENAME } { nextfile }' {} +)

FORMATTED_FILES = $(foreach pattern,*.c *.h *.cu *.cuh *.cpp,$(call code_files,$(pattern)))
TIDIED_FILES = $(call c_sources,$(CODE_DIRS))
SHELL_FILES = $(call code_files,*.sh) $(call code_files,*.sbatch) $(call scripts_run_by,sh)
PYTHON_FILES = $(call code_files,*.py) $(call scripts_run_by,python)
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES))
JS_FILES = $(call code_files,*.js) $(call code_files,*.mjs)
TYPED_JS_FILES = $(filter-out tests/% %/eslint.config.js,$(JS_FILES))
WEB_FILES = $(JS_FILES) $(call code_files,*.css) $(call code_files,*.html)
SOLIDITY_FILES = $(call code_files,*.sol)

# Debian's own interpreter, which is where its packages of these tools are.
LINT_PYTHON ?= /usr/bin/python3
BLACK = $(LINT_PYTHON) -m black --quiet --line-length 100
FLAKE8 = $(LINT_PYTHON) -m flake8 --max-line-length 100 --extend-ignore E203,W503
NODE_MODULES := scripts/dev/node_modules
PRETTIER = $(NODE_MODULES)/.bin/prettier --print-width 100 --log-level warn
SOLIDITY_PRETTIER = $(PRETTIER) --plugin $(shell cd scripts/dev && node -p 'require.resolve("prettier-plugin-solidity")')
TSC = $(NODE_MODULES)/.bin/tsc --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2022 \
    --module es2022 --moduleResolution bundler --typeRoots $(NODE_MODULES)/@types \
    --lib es2022,dom,dom.iterable
TIDY_FLAGS = $(BASE_CPPFLAGS) -std=c11 -fopenmp $(ARCH_FLAGS) \
    -Xclang -analyzer-config -Xclang max-nodes=8000

.PHONY: lint lint-format lint-tidy lint-shell lint-python lint-js lint-solidity lint-layers \
    lint-changed format
lint: lint-format lint-tidy lint-shell lint-python lint-js lint-solidity lint-layers

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED_FILES)

lint-tidy: $(TIDIED_FILES:%=build/lint/%.tidy)

build/lint/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	$(call show,TIDY)clang-tidy --quiet $< -- $(TIDY_FLAGS) $(call isa_flags,$<) > $@.log 2>&1 \
	    || { cat $@.log; exit 1; }
	@$(CC) $(filter-out -Xclang -analyzer-config max-nodes=%,$(TIDY_FLAGS)) $(call isa_flags,$<) \
	    -MM -MP -MT $@ -MF $@.d $<
	@touch $@

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-python:
	@$(if $(strip $(PYTHON_FILES)),$(BLACK) --check --diff $(PYTHON_FILES))
	@$(if $(strip $(PYTHON_FILES)),$(FLAKE8) $(PYTHON_FILES))
	@$(if $(strip $(TYPED_PYTHON_FILES)),$(LINT_PYTHON) -m mypy --config-file mk/mypy.ini \
	    $(TYPED_PYTHON_FILES))

lint-js:
	@$(PRETTIER) --check $(WEB_FILES)
	@$(NODE_MODULES)/.bin/eslint --config scripts/dev/eslint.config.js $(JS_FILES)
	@$(if $(TYPED_JS_FILES),$(TSC) $(TYPED_JS_FILES))

# The compiler's warnings are errors, and the committed code must be what it gives.
lint-solidity:
	@$(SOLIDITY_PRETTIER) --check $(SOLIDITY_FILES)
	@scripts/compile-contracts --check >/dev/null

lint-layers:
	@scripts/dev/check-layers

# Formats what differs from the upstream branch, and lints only that.
CHANGED_FILES = $(wildcard $(shell git diff --name-only $$(git merge-base HEAD @{upstream}); \
    git ls-files --others --exclude-standard))
changed = $(filter $(CHANGED_FILES),$(1))
lint-changed: CHANGED_FILES := $(if $(filter lint-changed,$(MAKECMDGOALS)),$(CHANGED_FILES))
lint-changed: lint-layers
	@$(if $(call changed,$(FORMATTED_FILES)),clang-format -i $(call changed,$(FORMATTED_FILES)))
	@$(if $(call changed,$(SHELL_FILES)),shellcheck --external-sources $(call changed,$(SHELL_FILES)))
	@$(if $(call changed,$(PYTHON_FILES)),$(BLACK) $(call changed,$(PYTHON_FILES)) && $(MAKE) lint-python)
	@$(if $(call changed,$(WEB_FILES)),$(PRETTIER) --write $(call changed,$(WEB_FILES)) && $(MAKE) lint-js)
	@$(if $(call changed,$(SOLIDITY_FILES)),$(SOLIDITY_PRETTIER) --write \
	    $(call changed,$(SOLIDITY_FILES)) && $(MAKE) lint-solidity)
	@$(if $(call changed,$(TIDIED_FILES)),$(MAKE) -k \
	    $(patsubst %,build/lint/%.tidy,$(call changed,$(TIDIED_FILES))))

format:
	clang-format -i $(FORMATTED_FILES)
	$(BLACK) $(PYTHON_FILES)
	$(PRETTIER) --write $(WEB_FILES)
	$(SOLIDITY_PRETTIER) --write $(SOLIDITY_FILES)

-include $(call find_files,build/lint,*.d)
