# make soak   the long tests of a server's endurance; each of the parts is a target too.
#   SOAK_KILLS=100, SOAK_SECONDS=600 and SOAK_THREAD_SECONDS=120 set their lengths.

SOAK_KILLS ?= 100
SOAK_SECONDS ?= 600
SOAK_THREAD_SECONDS ?= 120
FUZZ_SEEDS_state := tests/fixtures/state/version-1

.PHONY: soak soak-kills soak-churn soak-threads soak-timeouts
soak:
	@server/packaging/setup.sh test
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	@$(MAKE) --no-print-directory -j1 soak-timeouts soak-kills soak-churn soak-threads

soak-timeouts: all
	$(NODE_TEST) tests/soak/timeouts.test.js

soak-kills: all
	KILLS=$(SOAK_KILLS) $(NODE_TEST) tests/system/kills.test.js

soak-churn: all
	SOAK_SECONDS=$(SOAK_SECONDS) $(NODE_TEST) tests/soak/churn.test.js

soak-threads:
	@$(MAKE) --no-print-directory -s -j$$(nproc) SANITIZE=thread all
	TSAN_OPTIONS=suppressions=$(abspath tests/soak/libraries.supp) $(MAKE) --no-print-directory \
	  SANITIZE=thread SOAK_SECONDS=$(SOAK_THREAD_SECONDS) soak-churn
