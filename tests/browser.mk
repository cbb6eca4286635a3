# The viewer's shaders, put together as the page does it.

.PHONY: lint-viewer-shaders
lint-viewer-shaders: all
	@rm -rf build/viewer-shaders && mkdir build/viewer-shaders
	@$(TEST_ENV) node tests/browser/write_shaders.js build/viewer-shaders
	@printf '%s\n' build/viewer-shaders/* | xargs -P $$(nproc) -n 1 glslangValidator --quiet
