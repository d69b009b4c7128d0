PYTHON ?= python3
VENV ?= .venv
PIP_FLAGS ?=
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_FLAGS)
TORCH_CPU := $(shell grep '^torch==' constraints.txt)+cpu
KERNEL := src/hoptrail/store/kernel/compiled.pyx

.PHONY: demo test lint install bench

demo: $(VENV)/.installed
	$(BIN)/hoptrail demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed-dev

# make bench DATA=... WORK=... [ROWS='warm cold --rounds 5']; see docs/speed.md
bench: $(VENV)/.installed
	$(if $(and $(DATA),$(WORK)),,$(error Name two folders: make bench DATA=... WORK=...))
	$(BIN)/python benchmarks/speed '$(DATA)' '$(WORK)' $(ROWS)

# On Linux, PyPI's torch brings several GB of CUDA. Without a GPU, install the CPU build first:
# one that pip can already see, or else the one on PyTorch's own index.
$(VENV)/.torch: constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "hoptrail needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; \
		exit 1; }
	$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then \
		echo "No GPU found: installing $(TORCH_CPU)"; \
		$(INSTALL) --no-deps '$(TORCH_CPU)' 2>/dev/null || \
		$(INSTALL) --no-deps --index-url $(TORCH_CPU_INDEX) '$(TORCH_CPU)'; \
	fi
	@touch $@

$(VENV)/.installed: $(VENV)/.torch pyproject.toml $(KERNEL)
	$(INSTALL) --constraint constraints.txt --editable '.[lm,mcp,report,serve]'
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.torch pyproject.toml $(KERNEL)
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	@touch $@
