VERSION := $(shell sed -n 's/^version: &version //p' cronjob/chart/Chart.yaml)
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -fno-plt
IMAGE ?= stranded:$(VERSION)
MAINTAINER ?= stranded <stranded@example.com>
RELEASE_URL ?= https://example.com/stranded/v$(VERSION)
ZSH_FOLDER ?= site-functions
FUZZ_SECONDS ?= 600
# Debian's Python sees Debian's pytest, whatever else is on PATH.
PYTHON ?= /usr/bin/python3

LIBRARIES := libcurl jansson sqlite3 yaml-0.1 libpcre2-8
BUILD_PACKAGES := gcc libc6-dev pkg-config libcurl4-openssl-dev libjansson-dev libsqlite3-dev \
	libyaml-dev libpcre2-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev python3-pytest python3-pytest-xdist python3-yaml python3-jsonschema \
	python3-aiosmtpd prometheus openssl ca-certificates time faketime buildah chromium chromium-driver python3-selenium build-essential debhelper lintian git zsh \
	man-db
LINT_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev clang-format clang-tidy musl-tools python3-flake8 shellcheck

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral \
	-Wstrict-prototypes -Wmissing-prototypes -Wswitch-enum -Wvla
LANGUAGE = -std=c17 -D_GNU_SOURCE -DSTRANDED_VERSION='"$(VERSION)"' -Iinclude -Ibuild/generated \
	$(shell pkg-config --cflags $(LIBRARIES))
LDLIBS = $(shell pkg-config --libs $(LIBRARIES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
JOBS := $(shell nproc)

SOURCES := $(wildcard src/*/*.c)
EMBEDDED := $(sort $(wildcard sql/*.sql sql/*/*.sql src/*/*.yaml reports/report.html \
	reports/report.css reports/report.js cronjob/chart/roles/*/role.yaml) \
	$(filter-out %/kustomization.yaml,$(wildcard cronjob/base/*.yaml)) build/generated/commit)
OBJECTS := $(SOURCES:.c=.o) build/generated/embedded.o
CHECKED_OBJECTS := $(addprefix build/checked/,$(OBJECTS))
FUZZED_OBJECTS := $(addprefix build/fuzz/,$(OBJECTS))
UNITS := $(patsubst tests/%.c,build/checked/unit/%,$(wildcard tests/*/test_*.c))

.PHONY: all install dist deb release test-release schema image demo test test-all test-node test-programs bench faults fuzz example lint format clean libraries
.DELETE_ON_ERROR:
.SECONDARY:

all: build/stranded

libraries:
	@pkg-config --exists $(LIBRARIES) || { echo "Libraries are missing. On Debian or Ubuntu:"; \
		echo "  sudo apt-get install $(BUILD_PACKAGES)"; exit 1; } >&2

# A source archive has no history, so it carries its commit in a file.
build/generated/commit: libraries
	@mkdir -p $(@D)
	@echo "$$(cat .ci/commit 2>/dev/null || git rev-parse HEAD 2>/dev/null)" > $@.new
	@cmp -s $@.new $@ || mv $@.new $@

# The header keeps its date while no name changes, so that editing a query rebuilds one file.
build/generated/embedded.h build/generated/embedded.c: sql/embed.awk $(EMBEDDED) | libraries
	@mkdir -p $(@D)
	@awk -v declare=$(if $(filter %.h,$@),1,0) -f sql/embed.awk $(EMBEDDED) > $@.new
	@cmp -s $@.new $@ || mv $@.new $@

build/release/%.o: %.c Makefile cronjob/chart/Chart.yaml | build/generated/embedded.h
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

build/checked/tests/%.o: LANGUAGE += -Itests/support

build/checked/unit/%: build/checked/tests/%.o $(filter-out build/checked/src/cli/%,$(CHECKED_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

build/failing_malloc.so: tests/support/failing_malloc.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -Wl,-z,now -o $@ $<

ROOT = $(DESTDIR)$(PREFIX)

install: build/stranded
	mkdir -p "$(ROOT)/bin" "$(ROOT)/share/man/man1" "$(ROOT)/share/bash-completion/completions" \
		"$(ROOT)/share/zsh/$(ZSH_FOLDER)"
	install -m 755 build/stranded "$(ROOT)/bin/stranded"
	ln -sf stranded "$(ROOT)/bin/kubectl-stranded"
	build/stranded manual > build/stranded.1
	build/stranded completion bash > build/stranded.bash
	build/stranded completion zsh > build/stranded.zsh
	install -m 644 build/stranded.1 "$(ROOT)/share/man/man1/stranded.1"
	ln -sf stranded.1 "$(ROOT)/share/man/man1/kubectl-stranded.1"
	install -m 644 build/stranded.bash "$(ROOT)/share/bash-completion/completions/stranded"
	install -m 644 build/stranded.zsh "$(ROOT)/share/zsh/$(ZSH_FOLDER)/_stranded"
	find *.md docs/*.* reports/*.yaml reports/*.json reports/example.html src/config/catalogue.yaml cronjob -type f | \
		while read -r file; do mkdir -p "$(ROOT)/share/doc/stranded/$$(dirname "$$file")" && \
			install -m 644 "$$file" "$(ROOT)/share/doc/stranded/$$file"; done
	chmod 755 "$(ROOT)/share/doc/stranded/cronjob/ask" "$(ROOT)/share/doc/stranded/cronjob/build-image"

DIST := Makefile README.md CHANGELOG.md CONTRIBUTING.md .ci .clang-format .clang-tidy cronjob docs include reports sql src tests

dist: build/generated/commit
	tar --create --gzip --file build/stranded-$(VERSION).tar.gz --exclude=__pycache__ \
		--exclude=.pytest_cache --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's,^build/generated/commit,.ci/commit,' --transform 's,^,stranded-$(VERSION)/,S' $(DIST) \
		$(if $(wildcard .ci/commit),,build/generated/commit)

deb: dist
	@.ci/install-packages $(BUILD_PACKAGES) build-essential debhelper
	rm -rf build/deb && mkdir build/deb
	tar --extract --file build/stranded-$(VERSION).tar.gz --directory build/deb
	cd build/deb/stranded-$(VERSION) && cp -r .ci/debian debian && \
		sed -i 's/@VERSION@/$(VERSION)/; s/@MAINTAINER@/$(MAINTAINER)/; s/@DATE@/'"$$(date -R)/" \
			debian/control debian/changelog && \
		MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	mv build/deb/stranded_*.deb build/

release: deb
	@.ci/install-packages $(BUILD_PACKAGES) buildah ca-certificates gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	@$(MAKE) -s build/generated/embedded.h build/generated/embedded.c
	.ci/release/build $(VERSION) "$(RELEASE_URL)"

test-release:
	@.ci/install-packages $(TEST_PACKAGES) qemu-user
	@CI=true $(PYTHON) -m pytest tests/cronjob/of_the_release.py $(PYTEST_FLAGS)

# The chart refuses a policy by the same table as the program. Kustomize cannot read the version.
schema: all
	sed -i 's/newTag: .*/newTag: $(VERSION)/' cronjob/base/kustomization.yaml
	build/stranded schema | $(PYTHON) -c 'import json, sys; path = "cronjob/chart/values.schema.json"; \
		schema = json.load(open(path)); schema["properties"]["policy"] = json.load(sys.stdin); \
		open(path, "w").write(json.dumps(schema, indent=1) + "\n")'

image:
	@.ci/install-packages $(BUILD_PACKAGES) buildah ca-certificates
	@$(MAKE) -s -j$(JOBS) all
	cronjob/build-image "$(IMAGE)"

demo:
	@.ci/install-packages $(BUILD_PACKAGES)
	@$(MAKE) -s -j$(JOBS) all
	@docs/demo/run build/stranded

test-programs: build/stranded build/checked/stranded build/failing_malloc.so $(UNITS)

test:
	@.ci/install-packages $(TEST_PACKAGES)
	@$(MAKE) -s -j$(JOBS) test-programs
	@$(PYTHON) -m pytest tests -n 3 --dist loadfile $(PYTEST_FLAGS)

test-all:
	@EXHAUSTIVE=1 $(MAKE) -s test

test-node:
	@.ci/install-packages $(TEST_PACKAGES) qemu-system-x86 e2fsprogs
	@$(MAKE) -s -j$(JOBS) all
	@CI=true $(PYTHON) -m pytest tests/node/on_a_real_node.py $(PYTEST_FLAGS)

faults:
	@.ci/install-packages $(TEST_PACKAGES)
	@$(MAKE) -s -j$(JOBS) test-programs
	@EXHAUSTIVE=1 FAULTS=all $(PYTHON) -m pytest tests/gate/test_every_fault.py tests/gate/test_released_faults.py \
		-k "recovers or keeps_retain"

bench:
	@.ci/install-packages $(BUILD_PACKAGES) python3-pytest python3-yaml openssl time jq
	@$(MAKE) -s -j$(JOBS) all
	@cd tests && $(PYTHON) -m bench

# libFuzzer is Clang's. What a target finds is saved in build/fuzz.
build/fuzz/%.o: %.c Makefile | build/generated/embedded.h
	@mkdir -p $(@D)
	clang $(LANGUAGE) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# From an archive, each target links only what it calls.
build/fuzz/stranded.a: $(FUZZED_OBJECTS)
	@$(RM) $@ && $(AR) qcs $@ $(filter-out %/main.o,$^)

build/fuzz/%.run: build/fuzz/tests/fuzz/%.o build/fuzz/stranded.a
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

fuzz-%: build/fuzz/%.run
	@mkdir -p build/fuzz/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=build/fuzz/$*- \
		build/fuzz/corpus/$* tests/fuzz/seeds/$* 2> build/fuzz/$*.log || \
		{ tail -n 60 build/fuzz/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 build/fuzz/$*.log)"

fuzz:
	@.ci/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev
	@$(MAKE) -s -k -j$(JOBS) $(patsubst tests/fuzz/%.c,fuzz-%,$(wildcard tests/fuzz/*.c))

example: all
	@cd tests && $(PYTHON) -m example

# At its own depth, which EXHAUSTIVE=1 gives, the analyzer takes nine times as long.
ANALYZER_DEPTH := $(if $(EXHAUSTIVE),,-Xclang -analyzer-config -Xclang max-nodes=20000)
NOT_ON_MACOS := mempcpy|memrchr|pipe2|reallocarray|st_mtim|strchrnul|strverscmp|versionsort
FORMATTED := $(SOURCES) $(wildcard include/*.h src/*/*.h tests/*/*.[ch])

lint:
	@.ci/install-packages $(LINT_PACKAGES)
	@$(MAKE) -s build/generated/embedded.h
	echo $(filter %.c,$(FORMATTED)) | xargs -n 4 -P $(JOBS) \
		$(CC) $(LANGUAGE) -Itests/support $(WARNINGS) -Werror -fsyntax-only
	echo $(SOURCES) | xargs -n 4 -P $(JOBS) musl-gcc $(filter-out -I/usr/%,$(LANGUAGE)) $(WARNINGS) -Werror \
		-fsyntax-only -idirafter /usr/include -idirafter /usr/include/$$($(CC) -dumpmachine)
	! grep -nwE '$(NOT_ON_MACOS)' $(SOURCES)
	.ci/check-includes
	clang-format --dry-run --Werror $(FORMATTED)
	echo $(SOURCES) | xargs -n 1 -P $(JOBS) sh -c 'clang-tidy --quiet "$$0" -- -std=c17 \
		-D_GNU_SOURCE -DSTRANDED_VERSION=\"0\" -Iinclude -Ibuild/generated $(ANALYZER_DEPTH)'
	$(PYTHON) -m flake8 --max-line-length 100 tests
	.ci/eslint reports/report.js
	shellcheck .ci/run .ci/eslint .ci/release/build .ci/check-includes .ci/install-packages docs/demo/run tests/node/init $(wildcard cronjob/ask cronjob/build-image cronjob/*.sh)

format:
	clang-format -i $(FORMATTED)

clean:
	rm -rf build

-include $(wildcard build/*/src/*/*.d build/*/tests/*/*.d)
