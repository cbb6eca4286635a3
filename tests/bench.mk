# Timings. `make bench BENCHES=stream` runs one of tests/bench/*.bench.js, and PARTS=crowd some of its rows.

BENCHES = $(patsubst tests/bench/%.bench.js,%,$(sort $(wildcard tests/bench/*.bench.js)))
BENCH_PROGRAMS += $(BUILD)/engine-rates
ENGINE_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/engine_*_test.c))

$(BUILD)/engine-rates: $(BUILD)/tests/bench/engine_rates.o $(ARCHIVE)
	$(LINK)

.PHONY: bench gpu-check
bench:
	@server/packaging/setup.sh test
	@$(MAKE) --no-print-directory -s -j$$(nproc) all $(BENCH_PROGRAMS)
	@set -e; for name in $(BENCHES); do \
	  printf '\n## %s\n\n' $$name; $(TEST_ENV) node tests/bench/$$name.bench.js $(PARTS); done

# The engine's tests, with every variant of every shape, and its rates, on the best device.
# It builds only what is missing, so a build folder can be carried to a box with no compiler.
gpu-check:
	@for program in $(ENGINE_TESTS) $(BUILD)/engine-rates; do \
	  test -x $$program && ! command -v $(CC) >/dev/null || \
	  $(MAKE) --no-print-directory -s -j$$(nproc) $$program || exit; done
	@set -e; for program in $(ENGINE_TESTS); do $(TEST_ENV) THOROUGH=1 $$program; done
	@$(TEST_ENV) $(BUILD)/engine-rates
