# Each target sets up what it needs in a virtual environment of its own.
PYTHON ?= python3
DEMO := .venv-demo
DEV := .venv
# Outside the checkout, since teachers take a gigabyte or two.
CACHE ?= ../anamnex-cache

.PHONY: demo test lint

demo: $(DEMO)/installed
	$(DEMO)/bin/anamnex extract examples/notes --to table

test: $(DEV)/installed $(DEV)/system
	$(DEV)/bin/pytest

lint: $(DEV)/installed
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports

model-%: $(DEV)/installed
	$(DEV)/bin/python -m data.corpus.build $* $(CACHE)

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/pip install --quiet --editable .
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet torch==2.13.0
	$(DEV)/bin/pip install --quiet --editable ".[dev]"
	touch $@

# The tests drive a real browser and real Spark.
$(DEV)/system: $(DEV)/installed
	@if command -v chromium >/dev/null && command -v java >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -qq && $$sudo apt-get install -y -qq chromium default-jre-headless; \
	else echo "Install Chromium and Java 17 or later, then run make test again."; exit 1; fi
	touch $@
