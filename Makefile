VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
TASK ?= RLTask-PushCube-v1

.PHONY: install train test test-slow lint format

install: $(READY)

$(READY): pyproject.toml constraints.txt scripts/install.sh
	bash scripts/install.sh $(VENV)
	touch $@

train: $(READY)
	$(BIN)/rltask train $(TASK) $(ARGS)

# Two processes, since each holds one simulator at a time.
test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow" $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
