# One command for each job, the same on a laptop and in CI. docs/development.md explains them.
.PHONY: build test test-page test-yarn lint generate

build:
	cargo build --locked --release

test:
	cargo test --locked

test-page:
	cargo test --locked --test page

test-yarn:
	cargo test --locked --test yarn

lint:
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets --test '*' -- --deny warnings
	"$$(scripts/tools.sh shellcheck)" .ci/run scripts/*.sh

generate:
	APPORTION_REGENERATE=1 cargo test --locked --test cli generated
