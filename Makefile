VERSION := 0.1.0
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# Debian's Python sees Debian's pytest, whatever else is on PATH.
PYTHON ?= /usr/bin/python3

LIBRARIES := libcurl jansson sqlite3 yaml-0.1 libpcre2-8
BUILD_PACKAGES := gcc libc6-dev pkg-config libcurl4-openssl-dev libjansson-dev libsqlite3-dev \
	libyaml-dev libpcre2-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev python3-pytest python3-pytest-xdist python3-yaml python3-jsonschema \
	openssl ca-certificates time faketime
LINT_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev clang-format clang-tidy python3-flake8 shellcheck

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE = -std=c17 -D_GNU_SOURCE -DSTRANDED_VERSION='"$(VERSION)"' -Iinclude -Ibuild/generated \
	$(shell pkg-config --cflags $(LIBRARIES))
LDLIBS = $(shell pkg-config --libs $(LIBRARIES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS := $(shell nproc)

SOURCES := $(wildcard src/*/*.c)
EMBEDDED := $(sort $(wildcard sql/*.sql sql/migrations/*.sql src/*/*.yaml))
OBJECTS := $(SOURCES:.c=.o) build/generated/embedded.o
CHECKED_OBJECTS := $(addprefix build/checked/,$(OBJECTS))
UNITS := $(patsubst tests/unit/%.c,build/checked/unit/%,$(wildcard tests/unit/test_*.c))

.PHONY: all install demo test test-programs bench lint format clean libraries
.DELETE_ON_ERROR:
.SECONDARY:

all: build/stranded

libraries:
	@pkg-config --exists $(LIBRARIES) || { echo "Libraries are missing. On Debian or Ubuntu:"; \
		echo "  sudo apt-get install $(BUILD_PACKAGES)"; exit 1; } >&2

build/generated/embedded.h build/generated/embedded.c: sql/embed.awk $(EMBEDDED) | libraries
	@mkdir -p $(@D)
	awk -v declare=$(if $(filter %.h,$@),1,0) -f sql/embed.awk $(EMBEDDED) > $@

build/release/%.o: %.c Makefile | build/generated/embedded.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/stranded: $(addprefix build/release/,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# The tests run these copies, which are built with AddressSanitizer and UBSan.
build/checked/%.o: %.c Makefile | build/generated/embedded.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

build/checked/stranded: $(CHECKED_OBJECTS)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS)

build/checked/unit/%: build/checked/tests/unit/%.o $(filter-out %/main.o,$(CHECKED_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

install: build/stranded
	install -D -m 755 build/stranded "$(DESTDIR)$(PREFIX)/bin/stranded"

demo:
	@.ci/install-packages $(BUILD_PACKAGES)
	@$(MAKE) -s -j$(JOBS) all
	@docs/demo/run build/stranded

test-programs: build/stranded build/checked/stranded $(UNITS)

test:
	@.ci/install-packages $(TEST_PACKAGES)
	@$(MAKE) -s -j$(JOBS) test-programs
	@$(PYTHON) -m pytest tests -n 3 --dist loadfile $(PYTEST_FLAGS)

bench:
	@.ci/install-packages $(TEST_PACKAGES)
	@$(MAKE) -s -j$(JOBS) all
	@cd tests && $(PYTHON) -m bench

FORMATTED := $(SOURCES) $(wildcard include/*.h src/*/*.h tests/unit/*.[ch])

lint:
	@.ci/install-packages $(LINT_PACKAGES)
	@$(MAKE) -s build/generated/embedded.h
	echo $(filter %.c,$(FORMATTED)) | xargs -n 4 -P $(JOBS) \
		$(CC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only
	clang-format --dry-run --Werror $(FORMATTED)
	echo $(SOURCES) | xargs -n 1 -P $(JOBS) sh -c 'clang-tidy --quiet "$$0" -- -std=c17 \
		-D_GNU_SOURCE -DSTRANDED_VERSION=\"0\" -Iinclude -Ibuild/generated'
	$(PYTHON) -m flake8 --max-line-length 100 tests
	shellcheck .ci/run .ci/install-packages docs/demo/run

format:
	clang-format -i $(FORMATTED)

clean:
	rm -rf build

-include $(wildcard build/*/src/*/*.d build/checked/tests/unit/*.d)
