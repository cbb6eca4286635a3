# make install    the program, its manual and a systemd unit, under DESTDIR and PREFIX
# make uninstall  removes those, and leaves saved worlds alone
# make deb        builds build/glidercast_VERSION_ARCHITECTURE.deb; DEB_FOLDER=... puts it elsewhere

PREFIX ?= /usr/local
DEB_FOLDER ?= $(BUILD)

DEB_STAGE = $(DEB_FOLDER)/glidercast-deb-stage
PROGRAM_PATH = $(DESTDIR)$(PREFIX)/bin/glidercast
MAN_PATH = $(DESTDIR)$(PREFIX)/share/man/man1/glidercast.1
UNIT_PATH = $(DESTDIR)$(PREFIX)/lib/systemd/system/glidercast.service
DOC_PATH = $(DESTDIR)$(PREFIX)/share/doc/glidercast

.PHONY: install uninstall deb
install: $(BUILD)/glidercast
	install -D -m 755 $< "$(PROGRAM_PATH)"
	server/packaging/manual.sh $< "$(PREFIX)" | install -D -m 644 /dev/stdin "$(MAN_PATH)"
	sed 's|@PREFIX@|$(PREFIX)|' server/packaging/glidercast.service | install -D -m 644 /dev/stdin "$(UNIT_PATH)"
	install -D -m 644 -t "$(DOC_PATH)" docs/*

uninstall:
	rm -f "$(PROGRAM_PATH)" "$(MAN_PATH)" "$(UNIT_PATH)"
	rm -rf "$(DOC_PATH)"

deb:
	@server/packaging/setup.sh deb
	@rm -rf "$(DEB_STAGE)"
	@$(MAKE) --no-print-directory -s -j$$(nproc) install DESTDIR="$(DEB_STAGE)/root" PREFIX=/usr
	@cd "$(DEB_STAGE)" && "$(CURDIR)/server/packaging/deb.sh"
	@rm -rf "$(DEB_STAGE)"
