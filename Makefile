# Each target installs what it needs. docs/contributing.md describes them.

PYTHON ?= $(shell scripts/find-python)
BIN := $(CURDIR)/.venv/bin
BUILD := build/dev
CXX_FILES = $(shell find include src python tcl tests bench examples -name '*.[ch]pp' -o -name '*.cu*')
TIDY = echo $(filter-out $(NEED_CUDA),$(filter %.cpp,$(CXX_FILES))) | \
  xargs -n 1 -P $$(nproc) clang-tidy -p $(BUILD) --quiet
STUB := python/ndpad/_core.pyi
export PYTHONPATH := $(CURDIR)/python

.PHONY: demo test test-full bench wheel build build-tests lint analyze format pictures \
        test-sanitizers test-clang test-aarch64 clean
.NOTPARALLEL:

demo: build
	$(BIN)/python examples/demo.py build/demo.png

test: build-tests lint
	$(BUILD)/tests/cpp/ndpad_tests --gtest_brief=1
	$(BIN)/pytest -q -n 2 --dist loadfile

test-full: test analyze test-sanitizers test-clang test-aarch64
	NDPAD_TEST_SCALE=10 $(BUILD)/tests/cpp/ndpad_tests --gtest_brief=1
	NDPAD_TEST_SCALE=10 $(BIN)/pytest -q -m ''

bench: build-tests
	$(BIN)/python -m bench --floor $(BUILD)/bench/libcopy_floor.so $(ARGS)

wheel: .venv/dev
	$(BIN)/python -m build

build: .venv/demo
	cmake -S . -B $(BUILD) -G Ninja -DNDPAD_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python \
	  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON --log-level=WARNING
	cmake --build $(BUILD) --target _core

build-tests: .venv/dev build
	scripts/system-packages libgtest-dev libgmock-dev
	cmake -S . -B $(BUILD) -DNDPAD_TESTS=ON --log-level=WARNING
	cmake --build $(BUILD)

lint: build-tests
	scripts/system-packages clang-format clang-tidy
	@clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/python -m nanobind.stubgen -q -m ndpad._core -o $(BUILD)/_core.pyi
	diff $(STUB) $(BUILD)/_core.pyi
	$(BIN)/mypy
	@$(TIDY) --checks='-clang-analyzer-*'

# The checks that follow every path take three times as long as all the others.
analyze: build-tests
	@$(TIDY) --checks='-*,clang-analyzer-*'

format: .venv/dev build
	@clang-format -i $(CXX_FILES)
	$(BIN)/ruff format .
	$(BIN)/python -m nanobind.stubgen -q -m ndpad._core -o $(STUB)

pictures: build
	$(BIN)/python examples/demo.py docs/images/photo.jpg
	$(BIN)/python examples/signals.py docs/images/signals.png
	$(BIN)/python examples/globe.py docs/images/globe.png

# Builds and runs the C++ tests in build/$(1), with the CMake options $(2) and the filter $(3).
define cxx_tests
	cmake -S . -B build/$(1) -G Ninja -DNDPAD_TESTS=ON -DNDPAD_CUDA=OFF --log-level=WARNING $(2)
	cmake --build build/$(1) --target ndpad_tests
	NDPAD_TEST_SCALE=0.3 GTEST_FILTER='$(or $(3),*)' ctest --test-dir build/$(1) --output-on-failure
endef

# Kernels form addresses beside an array, and check them before use.
ADDRESS_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-sanitize=pointer-overflow
DEBUG := -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG='-O1 -g1'

test-sanitizers: build-tests
	$(call cxx_tests,address,$(DEBUG) -DCMAKE_CXX_FLAGS='$(ADDRESS_FLAGS)')
	$(call cxx_tests,thread,$(DEBUG) -DCMAKE_CXX_FLAGS=-fsanitize=thread,Threads.*:Cache.*)

test-clang: build-tests
	scripts/system-packages clang
	$(call cxx_tests,clang,-DCMAKE_CXX_COMPILER=clang++)

test-aarch64: build-tests
	scripts/system-packages g++-aarch64-linux-gnu qemu-user googletest
	$(call cxx_tests,aarch64,--toolchain $(CURDIR)/cmake/aarch64-toolchain.cmake)

clean:
	rm -rf build dist python/ndpad/*.so

.venv/demo: pyproject.toml
	scripts/system-packages g++ cmake ninja-build git libhwy-dev python3-dev python3-venv
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q 'pip>=25.1'
	$(BIN)/python -m pip install -q --group demo
	touch $@

.venv/dev: .venv/demo
	$(BIN)/python -m pip install -q --no-compile --group dev
	touch $@

include make/web.mk
include make/gpu.mk
include make/tcl.mk
