# One command for each job, the same on a laptop and in CI. docs/development.md explains them.
.PHONY: build test test-kueue demo play image test-install test-page test-yarn lint generate bench

TARGET := $(or $(CARGO_TARGET_DIR),target)

build:
	cargo build --locked --release

demo:
	cargo build --locked
	scripts/demo.sh $(TARGET)/debug/apportion

play:
	cargo build --locked
	scripts/demo.sh $(TARGET)/debug/apportion --stay

image: build
	scripts/image.sh $(TARGET)/release/apportion $(TARGET)/apportion.oci.tar

test:
	cargo test --locked

test-install:
	scripts/test-install.sh

test-page:
	cargo test --locked --test page

# Most of its time is spent waiting, so all its tests run at once, on shared servers.
test-kueue:
	scripts/tools.sh kueue
	cargo test --locked --test kueue -- --test-threads 16

test-yarn:
	cargo test --locked --test yarn

lint:
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets --test '*' -- --deny warnings
	"$$(scripts/tools.sh shellcheck)" .ci/run scripts/*.sh

generate:
	APPORTION_REGENERATE=1 cargo test --locked --test cli generated

# PARTS chooses among start, settled, yarn, growth, limits and large.
bench:
	APPORTION_JAVA_OPTIONS=-Xmx4g cargo bench --locked --bench peers -- $(PARTS)
