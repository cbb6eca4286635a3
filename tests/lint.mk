# Every linter, with warnings as errors.

C_FILES = $(shell find common server tests -name node_modules -prune -o -name '*.[ch]' -print)
TIDY_FILES = $(filter %.c,$(C_FILES))
NODE_BIN := tests/node_modules/.bin

.PHONY: lint lint-format lint-warnings lint-tidy lint-js lint-shaders lint-shell format
lint:
	@server/packaging/setup.sh lint
	@$(MAKE) --no-print-directory lint-format lint-warnings lint-js lint-shaders lint-shell lint-tidy

format:
	clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

# Compiles for real, since some warnings come only from the optimiser.
lint-warnings:
	@$(MAKE) -s -j$$(nproc) BUILD=build/lint CFLAGS='-O2 -Werror' \
	  $(patsubst %.c,build/lint/%.o,$(filter %.c,$(C_FILES)))

lint-tidy:
	@printf '%s\n' $(TIDY_FILES) | \
	  xargs -P $$(nproc) -I FILE clang-tidy --quiet FILE -- $(COMPILE_FLAGS) -fno-caret-diagnostics

lint-js:
	$(NODE_BIN)/eslint --config tests/eslint.config.js --max-warnings 0 client_web tests
	$(NODE_BIN)/tsc --noEmit --allowJs --checkJs --strict --target es2022 --module es2022 \
	  --lib es2023,dom,dom.iterable $$(find client_web -name '*.js')

# Compute shaders are put together at run time, so Mesa writes down each one that the tests compile.
lint-shaders: $(ENGINE_TESTS) lint-viewer-shaders
	@rm -rf build/shaders && mkdir build/shaders
	@set -e; for program in $(ENGINE_TESTS); do $(TEST_ENV) MESA_SHADER_DUMP_PATH=build/shaders \
	  ENGINE_DEVICE=software $$program >build/shaders/log 2>&1 || { cat build/shaders/log; exit 1; }; done
	@ls build/shaders/CS_* >/dev/null
	@printf '%s\n' build/shaders/CS_* | xargs -P $$(nproc) -n 1 glslangValidator --quiet -S comp

lint-shell:
	shellcheck .ci/run $$(find server tests -name node_modules -prune -o -name '*.sh' -print)
