# The first Python 3.11 or later on the PATH. Override with: make PYTHON=/path/to/python
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: run demo test test-openclaw faults soak lint bench clean

run: .venv/installed
	@exec $(BIN)/agent-todo-daemon $(ARGS)

demo: .venv/installed-web
	@exec $(BIN)/python -m demo $(ARGS)

# More workers than cores, since many tests mostly wait.
test: .venv/installed-dev
	$(BIN)/pytest -q -n 6 --dist worksteal $(ARGS)

# These need Node 24.16, or 26.1 and later.
test-openclaw: .venv/installed-dev .openclaw-test/2026.9.6/installed .openclaw-test/2026.3.24/installed \
		.openclaw-test/irc-2026.9.5/installed
	$(BIN)/pytest -q -n 2 --dist loadgroup tests/real_openclaw $(ARGS)

soak: .venv/installed-dev .openclaw-test/2026.9.6/installed .openclaw-test/irc-2026.9.5/installed
	@exec $(BIN)/python -m tests.soak $(ARGS)

faults: .venv/installed-dev
	FAULT_KILLS=1000 $(BIN)/pytest -q -rP tests/faults \
		tests/daemon/integrations/relay/test_kills.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf .venv .openclaw-test dist

# The newer generation's IRC channel is a plugin, which its tests install from this cache.
.openclaw-test/irc-2026.9.5/installed:
	mkdir -p $(@D)
	npm cache add --silent --cache $(@D) @openclaw/irc@2026.9.5
	npm view --silent --cache $(@D) @openclaw/irc@2026.9.5 >/dev/null
	@touch $@

.openclaw-test/%/installed:
	mkdir -p $(@D)
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) openclaw@$*
	@touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed, and none is on the PATH." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-web: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[web]'
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[all,dev]'
	@touch $@ .venv/installed .venv/installed-web
