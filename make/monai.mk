# MONAI, the peer of map_tiles. It does not import on the newest PyTorch, so it runs on an older one.

MONAI := build/peers/monai
MONAI_PYTHON := $(VERSIONS)/between/bin/python

.PHONY: monai bench-tiles

monai: $(MONAI)/ready

$(MONAI)/ready: make/monai.mk $(VERSIONS)/between/ready
	rm -rf $(@D)
	$(MONAI_PYTHON) -m pip install -q --no-deps --target $(@D) monai==1.6.2
	touch $@

bench-tiles: monai build-python3.11
	PYTHONPATH=$(PYTHONPATH):$(MONAI) $(MONAI_PYTHON) -m bench.tiles $(ARGS)
