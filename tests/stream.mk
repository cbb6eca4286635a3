# The programs that measure the stream. viewer-load also suits a server of your own, so `make` builds it.

all: $(BUILD)/viewer-load
BENCH_PROGRAMS += $(BUILD)/viewer-load $(BUILD)/tile-cost

$(BUILD)/viewer-load: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/bench/viewer_load*.c)) \
  $(BUILD)/tests/support/picture.o $(ARCHIVE)
	$(LINK)

$(BUILD)/tile-cost: $(BUILD)/tests/bench/tile_cost.o $(ARCHIVE)
	$(LINK)
