# make fuzz   runs libFuzzer, under ASan and UBSan, on each tests/fuzz/NAME_fuzz.c in turn.
#   FUZZ_SECONDS=600 for each; FUZZ_TARGETS="pattern rule" to choose.
# A target starts from the files in tests/fuzz/NAME_seeds/ and any folders in FUZZ_SEEDS_NAME, and
# uses the words in tests/fuzz/NAME.dict. What it learns and finds stays in build/fuzz/.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SEEDS_pattern := tests/fixtures/patterns

SANITIZER_fuzz = $(SANITIZER_address) -fsanitize=fuzzer-no-link

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(BUILD)/libsupport.a $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer

.PHONY: fuzz
fuzz:
	@server/packaging/setup.sh fuzz
	@$(MAKE) --no-print-directory -s -j$$(nproc) CC=clang SANITIZE=fuzz BUILD=build/fuzz \
	  $(FUZZ_TARGETS:%=build/fuzz/tests/fuzz/%_fuzz)
	@$(MAKE) --no-print-directory -j1 $(FUZZ_TARGETS:%=run-fuzzer-%)

run-fuzzer-%: FORCE
	@mkdir -p build/fuzz/corpus/$*
	$(TEST_ENV) build/fuzz/tests/fuzz/$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
	  -verbosity=0 -print_final_stats=1 -artifact_prefix=build/fuzz/$*- \
	  $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
	  build/fuzz/corpus/$* $(wildcard tests/fuzz/$*_seeds) $(FUZZ_SEEDS_$*)
