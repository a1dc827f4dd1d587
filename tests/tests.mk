# Included by the top-level Makefile.

$(eval $(call compile_rule,sanitized,$(CC),$(SANITIZE) $$(ANALYZER_INCLUDES)))

SANITIZED_OBJECTS := $(call objects,sanitized,$(ANALYZER_SOURCES) $(COMMON_SOURCES))
UNHOOKED_AGENT_OBJECTS := $(call objects,agent,$(filter-out agent/hooks/%,$(AGENT_SOURCES)) $(COMMON_SOURCES))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c tests/simulator/test_*.c))

TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

SIMULATOR := $(BUILD)/tests/simulator/bench
SIMULATOR_SOURCES := $(filter-out %/bench.c tests/simulator/test_%,$(wildcard tests/simulator/*.c)) \
                     $(wildcard agent/plan/*.c) agent/process/budget.c

.PHONY: test unit-test end-to-end-test bench bench-accuracy bench-simulator lint format
.SECONDARY:

$(BUILD)/linesman-sanitized: $(call objects,sanitized,analyzer/main.c) $(SANITIZED_OBJECTS)
	@echo "LINK $@"
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

# The agent reads stacks and code directly, which the sanitizers would object to.
$(BUILD)/tests/unit/agent/%: $(BUILD)/objects/agent/tests/unit/agent/%.o $(UNHOOKED_AGENT_OBJECTS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS) -lcmocka

$(BUILD)/tests/tools/%: $(BUILD)/objects/agent/tests/tools/%.o $(UNHOOKED_AGENT_OBJECTS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS)

$(BUILD)/tests/unit/%: $(BUILD)/objects/sanitized/tests/unit/%.o $(SANITIZED_OBJECTS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS) -lcmocka

$(BUILD)/tests/simulator/test_%: $(call objects,sanitized,tests/simulator/test_%.c $(SIMULATOR_SOURCES)) $(SANITIZED_OBJECTS)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS) -lcmocka

$(SIMULATOR): $(call objects,analyzer,tests/simulator/bench.c $(SIMULATOR_SOURCES) $(ANALYZER_SOURCES) $(COMMON_SOURCES))
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

unit-test: $(UNIT_TESTS)
	@set -e; for test in $^; do echo "$$test"; $$test; done

# These come last and run one at a time, because the sharing tests need two idle CPUs.
end-to-end-test: all $(BUILD)/linesman-sanitized $(TOOLS) | $(if $(filter test,$(MAKECMDGOALS)),unit-test)
	BUILD_DIRECTORY=$(abspath $(BUILD)) $(PYTEST) -p no:cacheprovider -q -rs tests/end_to_end $(PYTEST_OPTIONS)

test: unit-test end-to-end-test

# The benchmarks share the tests' helpers, and so need the Python that has pytest.
PYTHON ?= /usr/bin/python3
bench: all $(TOOLS)
	@BUILD_DIRECTORY=$(abspath $(BUILD)) $(PYTHON) -B tests/benchmarks/bench.py $(ONLY:%=--only %) $(PAIRS:%=--pairs %)

bench-accuracy: all
	@BUILD_DIRECTORY=$(abspath $(BUILD)) $(PYTHON) -B tests/accuracy/accuracy.py $(ONLY:%=--only %) $(PAIRS:%=--pairs %) $(KEEP:%=--keep %)

bench-simulator: $(SIMULATOR)
	@$< $(SEEDS:%=--seeds %) $(SCENARIO:%=--scenario %) $(CPUS:%=--cpus %) $(SEED:%=--seed %) \
	    $(THREADS:%=--threads %) $(if $(ALL_RINGS),--all-rings) $(if $(VERBOSE),--verbose)

C_FILES = $(shell find agent analyzer common include examples tests -name '*.[ch]' -o -name '*.cpp')
# clang-tidy reads the other architecture's assembly only if its cross compiler's headers are there.
FOREIGN_NATIVE := $(filter-out $(COMMON_SOURCES),$(wildcard common/arch/*/native.c))
FOREIGN_TARGET := $(word 3,$(subst /, ,$(FOREIGN_NATIVE)))-linux-gnu
SCRIPTS := .ci/run $(wildcard scripts/*) tests/aarch64/unpack-packages

format:
	$(Q)clang-format -i $(C_FILES)

lint:
	$(Q)clang-format --dry-run --Werror $(C_FILES)
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/strict WERROR=-Werror all $(patsubst $(BUILD)/%,$(BUILD)/strict/%,$(UNIT_TESTS) $(TOOLS) $(SIMULATOR))
	@echo "clang-tidy"
	@printf '%s\n' $(filter-out $(FOREIGN_NATIVE),$(filter %.c,$(C_FILES))) | xargs -P$$(nproc) -I{} clang-tidy --quiet {} -- \
	    $(LANGUAGE) -Wno-macro-redefined $(ANALYZER_INCLUDES) $(AGENT_DEFINES) -fno-caret-diagnostics
	$(if $(wildcard /usr/$(FOREIGN_TARGET)/include),clang-tidy --quiet $(FOREIGN_NATIVE) -- --target=$(FOREIGN_TARGET) $(LANGUAGE))
	shellcheck $(SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint --format unix analyzer/views/html
	flake8 --max-line-length 100 tests
	MYPYPATH=tests/end_to_end mypy --strict --follow-imports=silent --allow-untyped-calls --cache-dir=$(BUILD)/mypy tests/benchmarks tests/accuracy

FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))
FUZZ_FLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link -Wno-sign-conversion
$(eval $(call compile_rule,fuzzed,clang,$(FUZZ_FLAGS) $$(ANALYZER_INCLUDES)))

$(BUILD)/fuzz/%: $(call objects,fuzzed,tests/fuzz/%.c $(ANALYZER_SOURCES) $(COMMON_SOURCES))
	@mkdir -p $(@D)
	$(Q)clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(ANALYZER_LIBS)

# Each corpus starts from real input, and grows from run to run. `make -j3 fuzz` runs all at once.
.PHONY: fuzz $(FUZZERS:%=%.run)
fuzz: $(FUZZERS:%=%.run)

$(FUZZERS:%=%.run): %.run: %
	@mkdir -p $<.corpus
	@scripts/seed-fuzzer $(notdir $<) $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=32768 -artifact_prefix=$<. $<.corpus
