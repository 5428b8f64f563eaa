PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEV_INSTALLED := .venv/dev-installed
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

# What the tests need from Debian, besides Chromium: the seccomp library, `unshare`, `mount`, and a system
# Python that stands in for that of Gradescope's image.
SYSTEM_PACKAGES := libseccomp2 mount python3 python3-venv util-linux
APT_GET = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq
PANDOC_VERSION := 3.12
TYPST_VERSION := 0.15

.PHONY: system-packages browser typesetting demo test lint audit benchmark

demo: $(INSTALLED)
	$(BIN)/grader demo

test: system-packages $(DEV_INSTALLED) typesetting browser
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

audit: $(INSTALLED)
	$(BIN)/grader audit --seeds 100

export OPENBLAS_NUM_THREADS = 1

benchmark: $(DEV_INSTALLED) typesetting
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.floor
	$(BIN)/python -m benchmarks.batch
	$(BIN)/python -m benchmarks.libraries
	$(BIN)/python -m benchmarks.rerun
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.marking
	$(BIN)/python -m benchmarks.selftest

system-packages:
	@if ! command -v apt-get >/dev/null; then \
		echo "apt-get was not found, so the equivalents of these Debian packages are assumed: $(SYSTEM_PACKAGES)."; \
	elif test "$$(dpkg-query --show --showformat '$${db:Status-Status}\n' $(SYSTEM_PACKAGES) 2>&1 | sort -u)" != installed; then \
		echo "Installing $(SYSTEM_PACKAGES) with apt-get."; \
		$(APT_GET) update; $(APT_GET) install --yes $(SYSTEM_PACKAGES) >/dev/null \
		|| { echo "The tests need these packages, so install them as root: $(SYSTEM_PACKAGES)." >&2; exit 1; }; \
	fi

# The tests use `chromium` from the PATH, or else Playwright's own build. Ubuntu's apt has no such package.
browser: $(DEV_INSTALLED)
	@if command -v chromium >/dev/null || $(BIN)/python -c '$(LAUNCH_PLAYWRIGHT)' 2>/dev/null; then exit; fi; \
	echo "Installing Chromium."; \
	if ! command -v apt-get >/dev/null; then \
		$(BIN)/playwright install chromium; \
	elif $(APT_GET) update; apt-cache show chromium 2>/dev/null | grep -q '^Package: chromium$$'; then \
		$(APT_GET) install --yes --no-install-recommends chromium >/dev/null; \
	else \
		$(BIN)/playwright install --with-deps chromium; \
	fi || { echo "The tests need Chromium, so install it and put it on the PATH as 'chromium'." >&2; exit 1; }
LAUNCH_PLAYWRIGHT := from playwright.sync_api import sync_playwright as p; p().start().chromium.launch().close()

# pandoc and Typst, which only `grader release` needs. Debian's pandoc is too old, and it has no Typst.
typesetting: $(INSTALLED)
	@has_version() { \
		version=$$(PATH=".venv/typesetting/bin:$$PATH" $$1 --version 2>/dev/null | awk 'NR == 1 { print $$2 }'); \
		test "$$(printf '%s\n' "$$2" "$$version" | sort -V | head -n 1)" = "$$2"; \
	}; \
	if has_version pandoc $(PANDOC_VERSION) && has_version typst $(TYPST_VERSION); then exit; fi; \
	echo "Installing pandoc and Typst from conda-forge."; \
	if test -n "$(CONDA)"; then \
		"$(CONDA)" create --quiet --yes --prefix "$(CURDIR)/.venv/typesetting" --override-channels \
			--channel conda-forge $(TYPESETTING_PACKAGES); \
	else \
		$(BIN)/pip install --quiet --only-binary :all: py-rattler \
		&& $(BIN)/python -c '$(RATTLER_INSTALL)' "$(CURDIR)/.venv/typesetting" $(TYPESETTING_PACKAGES); \
	fi || { echo "Handouts need pandoc $(PANDOC_VERSION) and Typst $(TYPST_VERSION) or later, so install them on the PATH." >&2; exit 1; }
TYPESETTING_PACKAGES := pandoc=$(PANDOC_VERSION) typst=$(TYPST_VERSION)
# py-rattler is conda's installer as a library. `_exit` skips the shutdown of its threads.
RATTLER_INSTALL := import asyncio, os, rattler, sys; \
	records = asyncio.run(rattler.solve(["conda-forge"], sys.argv[2:], virtual_packages=rattler.VirtualPackage.detect())); \
	asyncio.run(rattler.install(records, sys.argv[1], show_progress=False)); os._exit(0)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: make PYTHON=python3.15")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[marking]'
	touch $@

$(DEV_INSTALLED): $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
