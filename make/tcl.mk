# The Tcl package. docs/tcl.md is its manual.

PREFIX ?= /usr/local

.PHONY: tcl install-tcl test-tcl

tcl: build
	scripts/system-packages tcl-dev
	cmake -S . -B $(BUILD) -DNDPAD_TCL=ON --log-level=WARNING
	cmake --build $(BUILD) --target ndpad_tcl

install-tcl: tcl
	cmake --install $(BUILD) --component tcl --prefix $(PREFIX)

# The installed package is tested, after a move, and under LeakSanitizer.
test-tcl: build-tests
	scripts/system-packages tcl-thread
	rm -rf build/tcl
	cmake --install $(BUILD) --component tcl --prefix build/tcl/installed
	mv build/tcl/installed/lib/tcltk build/tcl/moved
	TCLLIBPATH=$(CURDIR)/build/tcl/moved LD_PRELOAD=$$(g++ -print-file-name=liblsan.so) \
	  tclsh tests/tcl/all.tcl
