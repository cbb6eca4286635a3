# make            build build/glidercast (installs nothing, needs no network)
# make run        install what is missing, build and serve; ARGS=... passes options
# make test       install what is missing and run the quick tests; SANITIZE=address checks memory
# The other targets are in tests/*.mk and server/packaging/*.mk; docs/development.md lists them.

BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
CFLAGS ?= -O2 -g
LIBRARIES := libwebsockets egl glesv2 zlib libzstd jansson libcrypto libqrencode libnats

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZER_address := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZER_thread := -fsanitize=thread
COMPILE_FLAGS = -std=c11 -D_GNU_SOURCE -pthread -I. $(WARNINGS) $(SANITIZER_$(SANITIZE)) \
  $(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZER_$(SANITIZE)) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ \
  $(shell pkg-config --libs $(LIBRARIES)) -lm

SOURCES := $(sort $(shell find common server -name '*.c'))
ASSETS := $(sort $(shell find shaders client_web -type f ! -name '.*' ! -name package.json))
OBJECTS := $(filter-out %/main.o,$(SOURCES:%.c=$(BUILD)/%.o)) $(BUILD)/embedded.o
ARCHIVE := $(BUILD)/libglidercast.a

.PHONY: all run clean check-libraries FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/glidercast

run:
	@server/packaging/setup.sh run
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	@$(BUILD)/glidercast serve $(ARGS)

clean:
	rm -rf build

$(BUILD)/glidercast: $(BUILD)/server/main.o $(ARCHIVE)
	$(LINK)

$(ARCHIVE): $(OBJECTS) $(BUILD)/files.list
	@rm -f $@
	@$(AR) qcs $@ $(OBJECTS)

$(BUILD)/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: server/packaging/embed.sh $(ASSETS) $(BUILD)/files.list
	$< $(ASSETS) | $(CC) $(COMPILE_FLAGS) -x c -c -o $@ -

# Changes only when a file is added or removed, which timestamps alone would miss.
$(BUILD)/files.list: FORCE
	@mkdir -p $(@D)
	@echo $(SOURCES) $(ASSETS) | cmp -s - $@ || echo $(SOURCES) $(ASSETS) > $@

check-libraries: FORCE
	@pkg-config --exists $(LIBRARIES) 2>/dev/null || { \
	  for name in $(LIBRARIES); do pkg-config --exists $$name 2>/dev/null || echo "Missing library: $$name"; done; \
	  command -v pkg-config >/dev/null || echo "Missing program: pkg-config"; \
	  echo "On Debian or Ubuntu, 'make run' installs what is missing."; exit 1; } >&2

include $(sort $(wildcard tests/*.mk server/packaging/*.mk))
-include $(shell find $(BUILD)/common $(BUILD)/server $(BUILD)/tests -name '*.d' 2>/dev/null)
