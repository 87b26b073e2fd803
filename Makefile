# Every target sets up what it needs in $(VENV). `make test PYTHON=python3.13 VENV=.venv-3.13`
# runs on another Python.
PYTHON ?= python3
VENV ?= .venv
# For `make test-free-threaded`, and for the benchmark of threads.
FREE_THREADED ?= $(shell python3.14t -c 'import sys; print(sys.executable)' 2>/dev/null)
FREE_VENV = .venv-free-threaded
IN_FREE_VENV = $(MAKE) PYTHON=$(FREE_THREADED) VENV=$(FREE_VENV)
FRAMEWORKS_VENV = .venv-frameworks
BIN = $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
SOURCES = pyproject.toml CMakeLists.txt $(shell find src ext -not -path '*__pycache__*')
PIP = $(BIN)/python -m pip install --quiet
BUILD = $(PIP) --no-build-isolation
# A build with other switches goes into its own folder, which PYTHONPATH then puts first.
BUILD_INTO = $(BUILD) --no-deps --upgrade --target $(1) -Cbuild-dir=$(1)-cmake -Cinstall.strip=false
SANITIZED = build/sanitized
SANITIZED_TESTS = tests/core tests/fuzz tests/archive/test_rewrite_properties.py \
  $(patsubst %,tests/archive/test_archive_%.py,column damage filter formats results sends stores)
FUZZED = build/fuzzed
SANITIZER_OPTIONS = ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0 RICHSCAN_BACKEND=native

.PHONY: demo test test-default test-fallback test-core test-free-threaded test-frameworks
.PHONY: lint sanitize cross-compile fuzz bench peers package-check

demo: $(VENV)/.richscan
	$(BIN)/richscan scan examples/archive --format table
	$(BIN)/richscan attachments examples/sends.jsonl --format table
	$(BIN)/richscan replies examples/replies.jsonl --by model --format table

test: test-default test-fallback

test-default: $(VENV)/.richscan $(VENV)/.tools
	$(BIN)/python -m pytest -q

# Some tests take both backends themselves, and the examples need only one.
test-fallback: $(VENV)/.richscan $(VENV)/.tools
	RICHSCAN_BACKEND=python $(BIN)/python -m pytest -q -p no:cacheprovider -k 'not native' \
	  $(patsubst %,--ignore tests/%,core fuzz examples)

# These need few packages, so they run on a Python for which the others have no wheels yet.
test-core: $(VENV)/.richscan $(VENV)/.test-core
	$(BIN)/python -m pytest -q tests/core

test-free-threaded:
	$(if $(FREE_THREADED),,$(error No python3.14t was found. Name one with FREE_THREADED=path))
	$(IN_FREE_VENV) test-core

# The frameworks pin many packages, so they get an environment of their own.
test-frameworks:
	$(MAKE) VENV=$(FRAMEWORKS_VENV) $(FRAMEWORKS_VENV)/.richscan $(FRAMEWORKS_VENV)/.frameworks
	$(FRAMEWORKS_VENV)/bin/python -m pytest -q tests/frameworks/check_*.py

lint: $(VENV)/.richscan $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/cython-lint $(filter %.pyx %.pxd %.pxi,$(SOURCES))

# The twin has no C to check, so its cases are left out.
sanitize: $(VENV)/.richscan $(VENV)/.tools
	CC=gcc RICHSCAN_REQUIRE_NATIVE=1 $(call BUILD_INTO,$(SANITIZED)) -Ccmake.define.RICHSCAN_SANITIZE=ON .
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	  PYTHONPATH=$(SANITIZED) PYTHONMALLOC=malloc $(SANITIZER_OPTIONS) \
	  $(BIN)/python -m pytest -q --capture=sys $(SANITIZED_TESTS) -k 'not python and not million'

# Cython's C against each system's own Python headers. Nothing is linked or run, and zig is not MSVC.
GENERATED_C = $(shell find $(VENV)/cmake -name '*.c' -not -path '*/CMakeFiles/*')
CROSS_COMPILE = for source in $(or $(GENERATED_C),$(error The extension was not built)); do \
  $(BIN)/python -m ziglang cc -target $(1) -O0 -g0 -fno-sanitize=all -Iext -I$(2) \
  -c $$source -o build/$(1).o || exit; done
cross-compile: $(VENV)/.richscan $(VENV)/.cross build/python-osx-arm64 build/python-win-64
	$(call CROSS_COMPILE,aarch64-macos,build/python-osx-arm64/include/python3.13)
	$(call CROSS_COMPILE,x86_64-windows-gnu,build/python-win-64/include)

build/python-%:
	CONDA_OVERRIDE_OSX=11 micromamba create -q -y -p $(abspath $@) --platform $* --no-deps \
	  -c conda-forge python=3.13 || { rm -rf $@; false; }

TARGET ?= backends
SECONDS ?= 600
fuzz: $(FUZZED)/.built
	LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
	  PYTHONPATH=$(FUZZED) $(SANITIZER_OPTIONS) \
	  $(BIN)/python tests/fuzz/run_fuzzer.py $(TARGET) build/corpus -max_total_time=$(SECONDS)

bench: $(VENV)/.richscan $(VENV)/.tools
	$(if $(FREE_THREADED),$(IN_FREE_VENV) $(FREE_VENV)/.richscan)
	$(if $(FREE_THREADED),RICHSCAN_FREE_THREADED=$(FREE_VENV)/bin/python) \
	  $(BIN)/python -m pytest bench $(ARGS)

peers: $(VENV)/.tools
	$(BIN)/python bench/install_peers.py

package-check: $(VENV)/.package
	$(BIN)/python -m pytest -q tests/packaging/check_installs.py

# The dependencies come first, since one that has no wheel for this Python needs its own build tools.
DEPENDENCIES = tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]
$(VENV)/.created: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	$(BIN)/python -c 'import tomllib; print(*$(DEPENDENCIES), sep="\n")' > $(VENV)/requirements.txt
	$(PIP) --group build -r $(VENV)/requirements.txt
	@touch $@

$(VENV)/.richscan: $(VENV)/.created $(SOURCES)
	$(BUILD) '-Cbuild-dir=$(VENV)/cmake' .
	@touch $@

$(VENV)/.tools: $(VENV)/.created
	$(PIP) --group test --group lint
	@touch $@

$(VENV)/.test-core $(VENV)/.frameworks $(VENV)/.package $(VENV)/.cross: $(VENV)/.%: $(VENV)/.created
	$(PIP) --group $*
	@touch $@

$(FUZZED)/.built: $(VENV)/.richscan $(VENV)/.tools
	$(PIP) atheris
	CC=clang RICHSCAN_REQUIRE_NATIVE=1 $(call BUILD_INTO,$(FUZZED)) \
	  -Ccmake.define.RICHSCAN_SANITIZE=ON -Ccmake.define.RICHSCAN_FUZZ=ON .
	@touch $@
