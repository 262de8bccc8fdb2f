# A thin front for CMake. SANITIZE=1 makes any target use AddressSanitizer and UndefinedBehaviorSanitizer.
BUILD := $(if $(SANITIZE),build/sanitize,build)
PYTHON := /usr/bin/python3

# Recipes take this and DESTDIR from the environment, where spaces and quotes are safe.
install uninstall: export PREFIX ?= /usr/local

ifdef SANITIZE
# GLib's own allocator hides leaks.
export G_SLICE := always-malloc
endif

.PHONY: all configure demo docs install uninstall deb dist test test-full test-threads chaos fuzz lint bench clean
.PHONY: screenshots
.NOTPARALLEL:

all: configure
	@cmake --build $(BUILD)

configure:
	@test -e $(BUILD)/build.ninja || scripts/install-packages build
	@test -e $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DSANITIZE=$(if $(SANITIZE),ON,OFF)

packages-%:
	@scripts/install-packages build $*

demo: packages-demo all
	@scripts/demo $(BUILD)

docs: configure
	@cmake --build $(BUILD) --target docs

install: packages-build all
	@packaging/install add $(BUILD)

uninstall:
	@packaging/install remove

deb: packages-deb all
	@cmake --build $(BUILD) --target deb-program
	@packaging/make-deb $(BUILD)

dist: packages-build all
	@cmake --build $(BUILD) --target dist-program
	@packaging/make-archive $(BUILD)

test: packages-test all
	@cmake --build $(BUILD) --target unit-tests
	@ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)
	@KUNTUR_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n 4 -m 'not full'

test-full: packages-test packages-deb packages-full all
	@cmake --build $(BUILD) --target faulty
	@KUNTUR_BUILD=$(BUILD) $(PYTHON) -m pytest -q -rs -n 2 -m full

test-threads: packages-test
	@test -e build/threads/build.ninja || cmake -S . -B build/threads -G Ninja -DTHREADS=ON
	@cmake --build build/threads --target kuntur planted_race
	@KUNTUR_BUILD=build/threads $(PYTHON) -m pytest -q -n 4 -m 'not full' tests/threads/check_sanitizer.py \
		$(patsubst %,tests/e2e/test_%.py,jobs transfer remote spool scarce_files) \
		tests/e2e/test_scarce_time.py::test_a_long_turn_of_the_loop_costs_no_lease

chaos: packages-test all
	@cmake --build $(BUILD) --target witness
	@KUNTUR_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) tests/chaos/chaos.py \
		$(SEED:%=--seed %) $(JOBS:%=--jobs %) $(KILLS:%=--kills %)

fuzz: packages-fuzz
	@test -e build/fuzz/build.ninja || CC=clang-14 cmake -S . -B build/fuzz -G Ninja -DSANITIZE=ON -DFUZZ=ON
	@tests/fuzz/run build/fuzz $(or $(FUZZ_SECONDS),300) $(FUZZ_TARGETS)

lint: packages-lint configure
	@scripts/lint $(BUILD)

bench: packages-bench all
	@cmake --build $(BUILD) --target crowd
	@$(PYTHON) bench/bench.py $(BUILD) $(if $(ONLY),--only $(ONLY))

screenshots: packages-test packages-screenshots all
	@KUNTUR_BUILD=$(BUILD) $(PYTHON) tests/e2e/screenshots.py docs/dashboard.png $(BUILD)/screenshots

clean:
	rm -rf build
