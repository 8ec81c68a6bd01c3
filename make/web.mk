# The calculator's page, and the environments that its slow tests compare with.

WEB := build/web
WEB_PAGE := $(WEB)/ndpad-calculator.html
WEB_SOURCES := web/bindings.cpp $(wildcard src/calculator/*.cpp) \
  $(addprefix src/rules/,fills.cpp modes.cpp numpy_dialect.cpp poles.cpp scalar.cpp shape.cpp \
    solve.cpp torch_dialect.cpp)
WEB_HEADERS := $(shell find include src/calculator src/rules web -name '*.hpp')
WEB_VERSION := $(shell awk '/^project/ { print $$3 }' CMakeLists.txt)
WEB_FLAGS := -std=c++20 -Os -fwasm-exceptions -Wall -Wextra -Iinclude -Isrc \
  -include web/bit_cast.hpp -DNDPAD_VERSION='"$(WEB_VERSION)"'
PEERS := build/peers

.PHONY: web lint-web format-web chromium peer-environments

web: $(WEB_PAGE)
	@echo "Open $(abspath $(WEB_PAGE))"

# Each INCLUDE line of the template gives way to the file that it names.
$(WEB_PAGE): web/index.html web/style.css $(wildcard web/*.js) $(WEB)/rules.js
	sed $(foreach file,$(filter-out $<,$^),-e '/^INCLUDE $(notdir $(file))$$/r $(file)') \
	  -e '/^INCLUDE /d' $< > $@

# Debian's Emscripten finds its own JavaScript tools only through NODE_PATH.
$(WEB)/rules.js: export NODE_PATH := /usr/share/nodejs
$(WEB)/rules.js: $(WEB_SOURCES) $(WEB_HEADERS) make/web.mk
	scripts/system-packages emscripten
	rm -rf $(WEB) && mkdir -p $(WEB)
	@echo $(WEB_SOURCES) | xargs -n 1 | xargs -P $$(nproc) -I {} \
	  sh -c 'exec em++ "$$@" -c {} -o $(WEB)/$$(basename {}).o' - $(WEB_FLAGS)
	em++ -Os -fwasm-exceptions --bind $(WEB)/*.o -o $@ -sSINGLE_FILE -sMODULARIZE \
	  -sEXPORT_NAME=loadRules -sENVIRONMENT=web -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0

lint-web:
	scripts/system-packages emscripten clang-format clang-tidy node-typescript
	clang-format --dry-run --Werror web/*.[ch]pp
	clang-tidy --quiet web/bindings.cpp -- $$(em++ --cflags) $(WEB_FLAGS)
	tsc --noEmit --strict --allowJs --checkJs --target es2021 --skipLibCheck web/*.js web/*.ts

format-web:
	clang-format -i web/*.[ch]pp

format: format-web

# tests/python/calculator/test_page.py opens the page in Chromium.
chromium:
	scripts/system-packages chromium

peer-environments: $(PEERS)/torch-2.8.0 $(PEERS)/torch-2.14.1 $(PEERS)/tensorflow \
  $(PEERS)/opencv-4

$(PEERS)/torch-%:
	micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge pytorch-cpu=$* numpy

$(PEERS)/opencv-4:
	$(PYTHON) -m venv $@
	$@/bin/pip install -q opencv-python-headless==4.14.0.94 || { rm -r $@; false; }

# This TensorFlow cannot be imported beside NumPy 2.6.
$(PEERS)/tensorflow:
	$(PYTHON) -m venv $@
	$@/bin/pip install -q tensorflow-cpu==2.22.1 onnxruntime==1.32.0 onnxscript 'numpy<2.5' || \
	  { rm -r $@; false; }
