# make golly-check   runs every file of Golly's pattern collection here and in bgolly, and compares.
#   GOLLY_ONLY=Life/Guns picks the files whose paths match.

.PHONY: golly-check
golly-check:
	@server/packaging/setup.sh test
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	@$(TEST_ENV) node tests/golly/collection.js '$(GOLLY_ONLY)'
