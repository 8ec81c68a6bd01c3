# Sanitizers, fuzzers and other compilers.

SANITIZED := build/sanitized
FUZZ_SECONDS ?= 600

.PHONY: sanitized test-sanitizers test-threads fuzz fuzz-plan fuzz-text test-threads-full \
        test-clang test-aarch64

# The build type has no flags of its own: cmake/Sanitizers.cmake gives them.
sanitized:
	scripts/system-packages $(TOOLS) clang libclang-rt-dev libgtest-dev libgmock-dev tcl-dev tcl-thread
	cmake -S . -B $(SANITIZED) -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
	  -DNDPAD_SANITIZE=ON -DNDPAD_TESTS=ON -DNDPAD_TCL=ON -DNDPAD_CUDA=OFF --log-level=WARNING
	cmake --build $(SANITIZED) --target ndpad_tests ndpad_tcl fuzz_plan fuzz_text
	mkdir -p $(SANITIZED)/corpus/plan $(SANITIZED)/corpus/text $(SANITIZED)/seeds
	awk '{ printf "%s", $$0 > ("$(SANITIZED)/seeds/" NR) }' tests/fuzz/text_seeds.txt

# A finding is left in build/sanitized. Given that file, its fuzzer repeats it.
FUZZ_OPTIONS := -timeout=120 -rss_limit_mb=4096 -artifact_prefix=$(SANITIZED)/ \
  -verbosity=0 -print_funcs=0 -print_final_stats=1
FUZZ_PLAN := $(SANITIZED)/tests/cpp/fuzz/fuzz_plan $(FUZZ_OPTIONS) -max_len=400 -len_control=0
FUZZ_TEXT := $(SANITIZED)/tests/cpp/fuzz/fuzz_text $(FUZZ_OPTIONS) -max_len=400 -dict=tests/fuzz/text.dict
ASAN_RUNTIME = $$(clang++ -print-file-name=libclang_rt.asan-$$(uname -m).so)

test-sanitizers: sanitized
	NDPAD_TEST_SCALE=0.2 $(SANITIZED)/tests/cpp/ndpad_tests --gtest_brief=1
	TCLLIBPATH=$(CURDIR)/$(SANITIZED)/tcl LD_PRELOAD=$(ASAN_RUNTIME) tclsh tests/tcl/all.tcl
	$(FUZZ_PLAN) -seed=1 -runs=3000
	$(FUZZ_TEXT) -seed=1 -runs=10000 -seed_inputs=$$(ls -d $(SANITIZED)/seeds/* | paste -sd,)

fuzz: fuzz-plan fuzz-text
fuzz-plan: sanitized
	$(FUZZ_PLAN) -max_total_time=$(FUZZ_SECONDS) $(SANITIZED)/corpus/plan
fuzz-text: sanitized
	$(FUZZ_TEXT) -max_total_time=$(FUZZ_SECONDS) $(SANITIZED)/corpus/text $(SANITIZED)/seeds

# ThreadSanitizer cannot follow threads that start after a fork.
test-threads: build-tests
	$(BUILD)/tests/cpp/ndpad_thread_tests --gtest_brief=1 --gtest_filter='-Fork.*'

# Builds and runs the C++ tests in build/$(1), with the CMake options $(2) and the filter $(3).
define cxx_tests
	cmake -S . -B build/$(1) -G Ninja -DNDPAD_TESTS=ON -DNDPAD_CUDA=OFF --log-level=WARNING $(2)
	cmake --build build/$(1) --target ndpad_tests
	NDPAD_TEST_SCALE=0.3 GTEST_FILTER='$(or $(3),*)' ctest --test-dir build/$(1) --output-on-failure
endef

# With the kernels instrumented too.
test-threads-full: build-tests
	$(call cxx_tests,thread,-DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -g1 -fsanitize=thread',Threads.*:Cache.*)

test-clang: build-tests
	scripts/system-packages clang
	$(call cxx_tests,clang,-DCMAKE_CXX_COMPILER=clang++)

test-aarch64: build-tests
	scripts/system-packages g++-aarch64-linux-gnu qemu-user googletest
	$(call cxx_tests,aarch64,--toolchain $(CURDIR)/cmake/aarch64-toolchain.cmake)
