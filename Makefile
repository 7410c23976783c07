PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
export VIRTUAL_ENV := $(abspath $(VENV))

CROSS := firmware-sim/cross.sh
M4F := thumbv7em-none-eabihf

.PHONY: demo test lint docs cross prebuilt firmware install

# Train, export and replay on a simulated fleet.
demo: install
	kafedge demo

test: install
	cargo test --workspace --exclude kafedge-python
	pytest --numprocesses auto --dist loadfile

lint: $(BIN)/.dependencies
	ruff format --check
	ruff check
	mypy
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo fmt --check --manifest-path rust/fuzz/Cargo.toml
	cargo clippy --manifest-path rust/fuzz/Cargo.toml -- -D warnings
	$(CROSS) $(M4F) clippy -p kafedge-c --features learn,sealed -- -D warnings
	$(CROSS) thumbv6m-none-eabi clippy -p kafedge-c --features sealed -- -D warnings
	cd firmware-sim && cargo fmt --check
	cd firmware-sim && ../$(CROSS) $(M4F) clippy --all-features -- -D warnings

# The manual as a site, in site/. A broken link fails it.
docs: install
	mkdocs build

# The core must also build without an FPU, and for RISC-V.
cross:
	$(CROSS) thumbv6m-none-eabi build -p kafedge-core --features learn
	$(CROSS) riscv32imc-unknown-none-elf build -p kafedge-core --features learn

# Rebuild all that ships compiled in the Python package: the firmware images and the kit's runtime.
# Any change to the device's Rust calls for it.
prebuilt:
	$(PYTHON) -m prebuild

# Only the images, which is quicker.
firmware:
	$(PYTHON) -m prebuild images

install: $(BIN)/.dependencies
	maturin develop --release

$(BIN)/.dependencies: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet maturin
	$(BIN)/maturin develop --release --extras dev
	touch $@
