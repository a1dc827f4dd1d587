# make          build build/libagent.so and build/linesman
# make deps     install the Debian or Ubuntu packages that are missing
# make demo     profile an example, then its fix
# make test     run the unit and end-to-end tests
# make test-aarch64   run the agent on AArch64, in QEMU unless this machine is one
# make bench    measure speed against the targets; ONLY=pigz,malloc and PAIRS=9 narrow and deepen it
# make bench-accuracy   look for bugs planted in real libraries; takes ONLY, PAIRS and KEEP=folder
# make bench-simulator   check verdicts on 1 to 256 simulated CPUs, with SEEDS=10 for each scenario;
#               SCENARIO, CPUS, SEED, THREADS, ALL_RINGS=1 and VERBOSE=1 look into one
# make lint     check formatting, clang-tidy, strict warnings and the scripts
# make fuzz     fuzz the readers and decoders for FUZZ_SECONDS each

BUILD ?= build
CFLAGS ?= -O2 -g
PYTEST ?= pytest-3
FUZZ_SECONDS ?= 60
Q := $(if $(V),,@)

WARNINGS := -Wall -Wextra -Wshadow -Wsign-conversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough $(WERROR)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
COMMON_SOURCES := $(wildcard common/*/*.c common/arch/$(ARCH)/*.c)
# The analyzer reads the code of every architecture, and the agent only its own.
FOREIGN_SOURCES := $(filter-out %/native.c $(COMMON_SOURCES),$(wildcard common/arch/*/*.c))
AGENT_SOURCES := $(wildcard agent/*/*.c)
ANALYZER_SOURCES := $(wildcard analyzer/*/*.c analyzer/*/*/*.c) $(FOREIGN_SOURCES)

# Recursively expanded, so that `make deps demo` looks for the libraries after installing them.
ANALYZER_PACKAGES := glib-2.0 json-c libdw libelf libzstd inih ncursesw zlib
ANALYZER_INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(ANALYZER_PACKAGES)))
ANALYZER_LIBS = $(shell pkg-config --libs $(ANALYZER_PACKAGES)) -lZydis -liberty -lm -pthread
LIBUNWIND_PATH = $(abspath $(shell $(CC) -print-file-name=libunwind-$(ARCH).so.8))
AGENT_DEFINES = -DLIBUNWIND_PATH='"$(LIBUNWIND_PATH)"'

# The agent exports only its hooks, needs only libc and on x86-64 Zydis, and binds everything at load
# time, because lazy binding takes kilobytes of a host thread's stack.
AGENT_CFLAGS := -fPIC -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables -fno-builtin-malloc \
                -fno-builtin-calloc -fno-builtin-free -foptimize-sibling-calls
AGENT_LDFLAGS_x86_64 := -Wl,-z,nodynamic-undefined-weak
AGENT_LIBS_x86_64 := -lZydis
AGENT_LDFLAGS := -shared -Wl,-z,now,-z,relro,-z,initfirst,-z,nodelete,-z,defs,-z,text \
                 -Wl,-z,separate-code,-Bsymbolic-functions,--exclude-libs,ALL,--gc-sections \
                 -Wl,--hash-style=gnu $(AGENT_LDFLAGS_$(ARCH)) \
                 -Wl,--wrap=syscall,--wrap=prctl,--wrap=mmap,--wrap=munmap,--wrap=sched_yield
AGENT_LIBS := -l:libzstd.a -l:libinih.a $(AGENT_LIBS_$(ARCH))

objects = $(patsubst %.c,$(BUILD)/objects/$(1)/%.o,$(2))

.PHONY: all deps demo clean
all: $(BUILD)/libagent.so $(BUILD)/linesman $(BUILD)/metrics.ini

$(BUILD)/metrics.ini: conf/metrics.ini
	@mkdir -p $(@D)
	$(Q)cp $< $@

$(BUILD)/libagent.so: $(call objects,agent,$(AGENT_SOURCES) $(COMMON_SOURCES))
	@echo "LINK $@"
	$(Q)$(CC) $(CFLAGS) $(AGENT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS)

$(BUILD)/linesman: $(call objects,analyzer,analyzer/main.c $(ANALYZER_SOURCES) $(COMMON_SOURCES))
	@echo "LINK $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

# $(1) names a set of objects, $(2) is its compiler and $(3) its flags.
define compile_rule
$(BUILD)/objects/$(1)/%.o: %.c Makefile | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $$(@D)
	$(Q)$(2) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(3) -MMD -MP -c -o $$@ $$<
endef
$(eval $(call compile_rule,agent,$(CC),$(AGENT_CFLAGS) $$(AGENT_DEFINES)))
$(eval $(call compile_rule,analyzer,$(CC),$$(ANALYZER_INCLUDES)))

# The compiler does not list the files that .incbin reads.
$(foreach set,analyzer sanitized fuzzed,$(call objects,$(set),analyzer/views/html/html.c)): \
    $(wildcard $(addprefix analyzer/views/html/*.,html css js))

deps:
	@scripts/install-packages $(PACKAGE_SETS)

$(BUILD)/examples/%-fixed: examples/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -pthread -DFIXED -o $@ $<

$(BUILD)/examples/%: examples/%.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	$(Q)$(CC) -O2 -g -pthread -o $@ $<

demo: all $(BUILD)/examples/counters $(BUILD)/examples/counters-fixed
	LD_PRELOAD=$(BUILD)/libagent.so $(BUILD)/examples/counters
	$(BUILD)/linesman report
	@printf '\n---- The same program with its fix applied ----\n\n'
	LD_PRELOAD=$(BUILD)/libagent.so $(BUILD)/examples/counters-fixed
	$(BUILD)/linesman report

clean:
	rm -rf $(BUILD)

-include tests/tests.mk tests/aarch64/tests.mk
-include packaging/install.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
