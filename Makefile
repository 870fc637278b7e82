PYTHON ?= python3
BIN = .venv/bin
MESSAGES = locale/zh_Hans/LC_MESSAGES/django.po
TRANSLATIONS = locale/zh_Hans/LC_MESSAGES/django.mo
DJADE = $(BIN)/djade --target-version 5.2 $(shell find templates -name '*.html')
DJHTML = $(BIN)/djhtml --tabwidth 2 templates
DENO_FMT = DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --line-width 120 --ignore='**/*.svg' models_app/static

.PHONY: run test lint format messages bench

# Options for the server go in ARGS, as in: make run ARGS="--port 8100"
run: .venv/.run $(TRANSLATIONS)
	@$(BIN)/capsite serve $(ARGS)

# LIVE=1 adds the slow tests: real models and servers, real processes, walks of the whole site.
test: .venv/.test
	$(BIN)/pytest -n auto --dist loadfile $(if $(LIVE),-m "") $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(DJADE) --check
	$(DJHTML) --check
	$(DENO_FMT) --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/.test
	$(BIN)/ruff format
	-$(DJADE)
	$(DJHTML)
	$(DENO_FMT)

# Brings django.po in step with the code and the templates. It needs GNU gettext.
# The creation date is taken out, because it would change the file on every run.
messages: .venv/.test
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemessages --all --no-location --no-obsolete --no-wrap --ignore tests
	sed -i.bak '/^"POT-Creation-Date/d' $(MESSAGES) && rm $(MESSAGES).bak

# PEER=1 installs Open WebUI and measures it in the same run.
bench: .venv/.test
	$(BIN)/python -m tests.bench.compare $(if $(PEER),--peer) $(ARGS)

# The Mermaid renderer is built for only some platforms, and capsite runs without it.
TRY_DIAGRAMS = $(BIN)/pip install --quiet --only-binary merman --editable ".[diagrams]" 2>/dev/null \
	|| echo "The diagram renderer could not be installed, so diagrams are shown as their source. See docs/formatting.md."

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("capsite needs Python 3.11 or newer: make run PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[local]" babel hatchling
	@$(TRY_DIAGRAMS)
	@$(BIN)/python -m compileall -q capsite models_app
	@touch $@

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[local,cluster,dev]"
	@$(TRY_DIAGRAMS)
	@touch $@ .venv/.run

$(TRANSLATIONS): $(wildcard locale/*/LC_MESSAGES/*.po) | .venv/.run
	@$(BIN)/python locale/build.py
