PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip
TORCH_CPU := torch==2.13.0
# Choose among them with `make bench ONLY="scoring smt"`. Those that take hours come last.
BENCHMARKS := interfaces published scoring analysis checks uploads corpora load fairness smt demo \
  slow_scores learned pretrained hybrid neural neural_speed neural_papers
ONLY := $(BENCHMARKS)
FILES := $(sort $(shell find kit metrics baselines leaderboard data_cards -type f -not -path '*/__pycache__/*'))

.PHONY: install demo test lint docs wheel bench clean FORCE

install: $(VENV)/installed

demo: install
	$(BIN)/mtkit demo

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/python docs/write_commands.py

wheel: install
	$(BIN)/python -m build --quiet --outdir dist

ifneq ($(filter bench,$(MAKECMDGOALS)),)
ifeq ($(MTKIT_TEST_DATA),)
$(error Set MTKIT_TEST_DATA to the folder of real corpora. See docs/speed.md)
endif
ifneq ($(filter-out $(BENCHMARKS),$(ONLY)),)
$(error ONLY takes any of: $(BENCHMARKS))
endif
endif

# A script that fails stops no other.
bench: SHELL := bash
bench: install
	@mkdir -p benchmarks/.work; set -o pipefail; failed=; \
	for script in $(ONLY); do \
	  echo "== $$script"; SECONDS=0; \
	  $(BIN)/python benchmarks/$$script.py | tee benchmarks/.work/$$script.txt || failed+=" $$script"; \
	  echo "== $$script took $$SECONDS s"; \
	done; \
	[ -z "$$failed" ] || { echo "These failed:$$failed" >&2; exit 1; }

clean:
	rm -rf $(VENV) build dist *.egg-info

# Without an NVIDIA GPU, ask for torch's CPU build: first from pip's own sources, then from
# PyTorch's index. If neither has one, the next step installs the ordinary build.
$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --quiet --upgrade pip
	@nvidia-smi >/dev/null 2>&1 \
	  || $(PIP) install --quiet '$(TORCH_CPU)+cpu' 2>/dev/null \
	  || $(PIP) install --quiet --retries 1 --timeout 15 torch \
	       --index-url https://download.pytorch.org/whl/cpu 2>/dev/null \
	  || echo "No CPU-only build of torch was found; installing the ordinary one."
	touch $@

# Type checkers need the strict editable layout, which links each file, so a new file means a
# new install.
$(VENV)/files: FORCE | $(VENV)/ready
	@echo '$(FILES)' | cmp -s - $@ || echo '$(FILES)' > $@

$(VENV)/installed: pyproject.toml $(VENV)/files
	$(PIP) install --quiet --editable '.[dev,models]' --config-settings editable_mode=strict
	touch $@
