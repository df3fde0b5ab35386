PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
# Without cached bytecode, each process that a test starts would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-whisper test-arm lint bench models constraints

demo: .venv/has-core
	@$(BIN)/monitor demo

# Four workers suit two cores, since many tests wait for a server.
test: .venv/has-dev
	$(BIN)/pytest -n 4 --dist worksteal --durations 5 -m "not slow"

# The rest: training, the kernels for other CPUs, and long recordings. CI runs both.
test-slow: .venv/has-dev
	$(BIN)/pytest -n 2 --dist worksteal --durations 5 -m slow

# The tests of Whisper's real weights. It fetches them once (0.4 GB).
test-whisper: .venv/has-dev
	MONITOR_TEST_WHISPER=1 $(BIN)/pytest tests/neural/test_whisper.py tests/learn/test_modelfile.py

# The demo and the kernels' tests on an emulated Cortex-A72. It needs Debian's qemu-user-static and mmdebstrap.
test-arm: .venv/has-core
	.ci/arm

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# They listen to the real recordings in DATA, or to the demo's sound where there are none.
bench: .venv/has-bench .venv/has-dev
	for name in front_end parts tasks files faces finding live web scaling river messages report; do \
		MONITOR_DATA="$(or $(MONITOR_DATA),$(DATA))" $(BIN)/python -m benchmarks.$$name || exit; \
	done
	$(BIN)/python -m tests.soak.long

models: .venv/has-neural .venv/has-video
	$(BIN)/python -m models.recipes.bore $(DATA)
	$(BIN)/python -m models.recipes.emotion $(DATA)
	$(BIN)/python -m models.recipes.speakers $(DATA)
	$(BIN)/python -m models.recipes.whisper $(DATA)
	$(BIN)/python -m models.recipes.face $(DATA)
	$(BIN)/python -m models.recipes.fusion $(DATA)
	$(BIN)/python -m models.recipes.credits $(DATA)

# The newest versions that pyproject.toml allows. CUDA's packages are left out: they depend on the build of PyTorch,
# which pins them itself. `make constraints UPGRADE=` keeps the present versions where it can.
UPGRADE ?= --upgrade
constraints: | $(BIN)/pip
	$(BIN)/pip install --quiet --upgrade uv
	cp constraints.txt .venv/constraints.txt
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 $(UPGRADE) \
		--no-header --no-annotate --quiet --output-file .venv/constraints.txt
	echo '# The versions that `make` installs, for Python 3.11 to 3.14. `make constraints` writes this file.' >constraints.txt
	grep -Ev '^(cuda-|nvidia-|triton==)' .venv/constraints.txt >>constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "monitor needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.$(if $(filter-out core,$*),[$*])'
	@touch $@
