# The quick tests. Each tests/unit/NAME_test.c is a cmocka program; tests/support/*.c is theirs to share.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(BUILD)/libsupport.a

# Tests never see the user's own state or shader cache.
TEST_ENV = XDG_STATE_HOME=$(abspath build/state) XDG_CACHE_HOME=$(abspath build/cache) \
  GLIDERCAST=$(abspath $(BUILD)/glidercast)
NODE_TEST = $(TEST_ENV) node --test --test-reporter=spec

$(TEST_SUPPORT): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(TEST_SUPPORT) $(ARCHIVE)
	$(LINK) -lcmocka

.PHONY: test test-unit test-system test-browser
test:
	@server/packaging/setup.sh test
	@$(MAKE) --no-print-directory -s -j$$(nproc) all $(UNIT_TESTS)
	@$(MAKE) --no-print-directory test-unit test-system $(if $(SANITIZE),,test-browser)

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do $(TEST_ENV) $$program; done

test-system: all
	$(NODE_TEST) --test-concurrency=2 tests/system/*.test.js

test-browser: all
	$(NODE_TEST) --test-concurrency=1 tests/browser/*.test.js
