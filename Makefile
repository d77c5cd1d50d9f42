VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
TASK ?= RLTask-PushCube-v1
UNTIL ?= $(if $(filter RLTask-PushCube-v1,$(TASK)),0.97)

.PHONY: install train test test-slow lint format

install: $(READY)

$(READY): pyproject.toml constraints.txt scripts/install.sh
	bash scripts/install.sh $(VENV)
	touch $@

train: $(READY)
	$(BIN)/rltask train $(TASK) $(if $(UNTIL),--until $(UNTIL)) $(ARGS)

# A process holds one simulator at a time, and stays on its first device.
test: $(READY)
	CUDA_VISIBLE_DEVICES= OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m "not slow and not gpu" $(ARGS)
	$(BIN)/pytest tests/gpu

test-slow: $(READY)
	CUDA_VISIBLE_DEVICES= $(BIN)/pytest -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
