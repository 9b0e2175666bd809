PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint pins bench reproduce gpu

install: $(INSTALLED)

# TORCH_BACKEND=cpu installs torch's CPU build, without the CUDA libraries.
$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
ifdef TORCH_BACKEND
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --torch-backend $(TORCH_BACKEND) torch
endif
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python train.py -m lang=demo_hun,demo_eng task=lemma,copy,analysis out=multirun/demo tracking=offline
	$(BIN)/python analyze.py out=multirun/demo tracking=offline

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# One resolution for every platform. Triton and the CUDA libraries are left to torch's own pins.
pins:
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --upgrade --no-annotate --quiet \
		--custom-compile-command 'make pins' --output-file constraints.txt
	sed -i.bak -E '/^(triton|nvidia-.*|cuda-.*)==/d' constraints.txt && rm constraints.txt.bak

bench: install
	$(BIN)/python -m benchmarks

# LANGS=hun,eng repeats only those languages.
reproduce: install
	$(BIN)/python -m benchmarks.study --lang '$(LANGS)'

gpu: install
	$(BIN)/python -c "import sys, torch; torch.cuda.is_available() or sys.exit('No CUDA GPU found.')"
	$(BIN)/pytest tests/sopa/scan tests/sopa/nn tests/models
	$(BIN)/python -m benchmarks.cuda
