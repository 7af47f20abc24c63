# Each target does all its own set-up, in .venv and .tools.

PYTHON_VERSION := $(shell cat .python-version)
# `make test TORCH_BACKEND=auto` gets the PyTorch that suits this machine's GPU.
TORCH_BACKEND ?= cpu

BIN := .venv/bin
SIMULEVAL := .tools/simuleval
# A version manager's shim may be called uv and still not run.
OWN_UV := $(shell uv --version >/dev/null 2>&1 || echo .tools/uv/bin/uv)
UV := $(or $(OWN_UV),uv)

DATA ?= data

# Containers often set this. uv installs no bytecode, so every process would compile PyTorch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench packs check-wheel

demo: .venv/installed
	$(BIN)/simul demo $(ARGS)

test: .venv/installed-dev $(SIMULEVAL)/installed
	SIMULEVAL_PYTHON="$(CURDIR)/$(SIMULEVAL)/bin/python" $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/lint

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

packs: .venv/installed
	$(BIN)/python -m recipes.guessers $(DATA)
	$(BIN)/python -m recipes.boundaries $(DATA)
	$(BIN)/python -m recipes.packs $(DATA) build/packs

check-wheel: .venv/installed | $(OWN_UV)
	UV=$(UV) bash .ci/check-wheel

INSTALL := $(UV) pip install --python .venv --editable .

.venv/installed: pyproject.toml | .venv/lib/python$(PYTHON_VERSION) $(OWN_UV)
	@backend=--torch-backend=$(TORCH_BACKEND); \
	$(INSTALL) $$backend --dry-run >/dev/null 2>&1 \
		|| { backend=; echo "PyTorch's own index did not answer, so the default one is used" >&2; }; \
	$(INSTALL) $$backend
	@touch $@

.venv/installed-%: .venv/installed | $(OWN_UV)
	$(UV) pip install --python .venv --group $*
	@touch $@

.venv/lib/python$(PYTHON_VERSION): | $(OWN_UV)
	$(UV) venv --clear --python $(PYTHON_VERSION) .venv

# SimulEval pins an old tqdm, so it has an environment of its own.
$(SIMULEVAL)/installed: .python-version | $(OWN_UV)
	$(UV) venv --clear --python $(PYTHON_VERSION) $(SIMULEVAL)
	$(UV) pip install --python $(SIMULEVAL) simuleval omnisteval
	@touch $@

# From outside the checkout, where .python-version cannot send python3 to a version that is not installed.
.tools/uv/bin/uv:
	@cd / && if python3 -m pip --version >/dev/null 2>&1; \
	then python3 -m pip install --quiet --upgrade --target "$(CURDIR)/.tools/uv" uv; \
	else curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$(CURDIR)/.tools/uv/bin" sh; fi
	$@ --version
