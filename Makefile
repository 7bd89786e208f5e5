# Needs Rust, git, make and Python 3.15. Other tools are fetched into .tools/ when absent.
# Set PLUGATE to run a binary of your own in the place of a fresh build.

PYTHON ?= python3
# Each has an API server of its own.
WORKERS ?= 3
CARGO_TARGET_DIR ?= target

debug := $(or $(PLUGATE),$(CARGO_TARGET_DIR)/debug/plugate)
release := $(or $(PLUGATE),$(CARGO_TARGET_DIR)/dist/plugate)
python := PYTHONPATH=tests $(PYTHON)
tool := $(python) -m harness.tools
python_sources := tests examples
fuzz_manifest := --manifest-path tests/fuzz/Cargo.toml
cargo_fuzz := .tools/cargo-fuzz-0.13.2/bin/cargo-fuzz

.PHONY: help build release demo playground test unit e2e browser screenshot bench gateway-benchmark lint lint-rust lint-scripts crds

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile

demo: build ## Take a plugin through refusal, acceptance and a changed hook, on a real API server
	@PLUGATE="$(debug)" $(python) -m scenarios.demo

playground: build ## Keep that cluster up, and print a KUBECONFIG and what to try
	@PLUGATE="$(debug)" $(python) -m scenarios.playground

test: unit e2e ## Run every test that needs no browser

unit: ## Run the Rust tests
	cargo test --workspace --locked

e2e: static ## Run the end-to-end tests; ARGS='-k suspend' goes to pytest
	PLUGATE="$(debug)" $(tool) pytest tests --numprocesses=$(WORKERS) --dist=loadfile $(ARGS)

.PHONY: soak
soak: build ## Check the gate under random faults: [FAULTS=200] [SEED=1] [STORE=bucket]
	@PLUGATE="$(debug)" $(python) -u -m scenarios.soak --faults=$(or $(FAULTS),200) --seed=$(or $(SEED),1) --store=$(or $(STORE),folder)

browser: static ## Test the console's page; needs the packages chromium and chromium-driver
	PLUGATE="$(debug)" $(tool) pytest tests -m browser $(ARGS)

screenshot: build ## Write docs/console.png anew; needs the same, and pngquant
	@PLUGATE="$(debug)" $(python) -m scenarios.screenshot
	pngquant --nofs --force --ext .png 128 docs/console.png

bench: release ## Measure speed and scale: REPO=path [FLUX=path FLUX_CRDS=path] [ARGS='cold scale']
	@PLUGATE="$(release)" $(python) -m bench --repository="$(REPO)" --flux="$(FLUX)" --flux-crds="$(FLUX_CRDS)" $(ARGS)

gateway-benchmark: release ## Time a tool call through the gateway beside the same call made directly
	@PLUGATE="$(release)" $(python) -m scenarios.gateway_benchmark

bad-input: release ## Give every hostile input to the CLI and to one operator, at the default limits, and time each
	@PLUGATE="$(release)" $(python) -m scenarios.bad_input

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(notdir $(wildcard tests/fuzz/seeds/*))

.PHONY: bad-input fuzz
fuzz: $(cargo_fuzz) tests/fuzz/Cargo.lock ## Fuzz each parser; needs a C++ compiler: [FUZZ_SECONDS=600] [FUZZ_TARGETS=shell]
	set -e; for target in $(FUZZ_TARGETS); do \
	  mkdir -p tests/fuzz/corpus/$$target; \
	  $(cargo_fuzz) run --fuzz-dir tests/fuzz --sanitizer none --codegen-units 16 $$target \
	    tests/fuzz/corpus/$$target tests/fuzz/seeds/$$target -- -max_total_time=$(FUZZ_SECONDS) -max_len=2048; \
	done

$(cargo_fuzz):
	cargo install cargo-fuzz --version 0.13.2 --locked --debug --root $(dir $(@D))

tests/fuzz/Cargo.lock: Cargo.lock
	cp $< $@

lint: lint-rust lint-scripts ## Check formatting, lints and types

lint-rust: tests/fuzz/Cargo.lock
	cargo fmt --all --check
	cargo clippy --workspace --locked --all-targets -- -D warnings
	cargo fmt $(fuzz_manifest) --check
	cargo clippy $(fuzz_manifest) --target-dir $(CARGO_TARGET_DIR) --no-default-features -- -D warnings

lint-scripts:
	$(tool) shellcheck .ci/run .ci/release-files
	$(tool) ruff format --config tests/pyproject.toml --check $(python_sources)
	$(tool) ruff check --config tests/pyproject.toml $(python_sources)
	$(tool) mypy --config-file tests/pyproject.toml $(python_sources)

crds: ## Write crds/ anew from the Rust types, then the manifests and the reference that follow from it and the chart
	cargo run -q -p plugate-api --example crds
	$(python) -m generate

.PHONY: packages static

packages: ## Test what cargo install gives, from a git URL and from the packaged crates; it builds twice
	$(python) -m scenarios.packages "$(CARGO_TARGET_DIR)/packages"

# Linked as in the Dockerfile.
static:
	$(if $(PLUGATE),@:,cargo rustc --locked --package plugate --bin plugate -- -C target-feature=+crt-static)

build:
	$(if $(PLUGATE),@:,cargo build --locked --bin plugate)

release:
	$(if $(PLUGATE),@:,cargo build --locked --profile dist --bin plugate)
