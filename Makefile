# Needs Rust, git, make and Python 3.9 or later. Other tools are fetched into .tools/ when absent.
# Set PLUGATE to run a binary of your own in the place of a fresh build.

PYTHON ?= python3
# Each has an API server of its own.
WORKERS ?= 3
CARGO_TARGET_DIR ?= target

debug := $(or $(PLUGATE),$(CARGO_TARGET_DIR)/debug/plugate)
release := $(or $(PLUGATE),$(CARGO_TARGET_DIR)/release/plugate)
python := PYTHONPATH=tests $(PYTHON)
tool := $(python) -m harness.tools
python_sources := tests examples

.PHONY: help build release demo playground test unit e2e browser screenshot bench lint lint-rust lint-scripts crds

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile

demo: build ## Take a plugin through refusal, acceptance and a changed hook, on a real API server
	@PLUGATE="$(debug)" $(python) -m scenarios.demo

playground: build ## Keep that cluster up, and print a KUBECONFIG and what to try
	@PLUGATE="$(debug)" $(python) -m scenarios.playground

test: unit e2e ## Run every test that needs no browser

unit: ## Run the Rust tests
	cargo test --workspace --locked

e2e: build ## Run the end-to-end tests; ARGS='-k suspend' goes to pytest
	PLUGATE="$(debug)" $(tool) pytest tests --numprocesses=$(WORKERS) --dist=loadfile $(ARGS)

browser: build ## Test the console's page; needs the packages chromium and chromium-driver
	PLUGATE="$(debug)" $(tool) pytest tests -m browser $(ARGS)

screenshot: build ## Write docs/console.png anew; needs the same, and pngquant
	@PLUGATE="$(debug)" $(python) -m scenarios.screenshot
	pngquant --nofs --force --ext .png 128 docs/console.png

bench: release ## Measure speed and scale: REPO=path [FLUX=path FLUX_CRDS=path] [ARGS='cold scale']
	@PLUGATE="$(release)" $(python) -m bench --repository="$(REPO)" --flux="$(FLUX)" --flux-crds="$(FLUX_CRDS)" $(ARGS)

lint: lint-rust lint-scripts ## Check formatting, lints and types

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --locked --all-targets -- -D warnings

lint-scripts:
	$(tool) shellcheck .ci/run
	$(tool) ruff format --config tests/pyproject.toml --check $(python_sources)
	$(tool) ruff check --config tests/pyproject.toml $(python_sources)
	$(tool) mypy --config-file tests/pyproject.toml $(python_sources)

crds: ## Write crds/ anew from the Rust types
	cargo run -q -p plugate-api --example crds

build:
	$(if $(PLUGATE),@:,cargo build --locked --bin plugate)

release:
	$(if $(PLUGATE),@:,cargo build --locked --release --bin plugate)
