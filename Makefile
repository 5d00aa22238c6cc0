# One command for each job, the same on a laptop and in CI. docs/development.md explains them.
.PHONY: build build-tests test test-kueue test-resource-quota demo play image dist test-install test-release test-page test-yarn lint generate bench

TARGET := $(or $(CARGO_TARGET_DIR),target)

# Pools bound how many of these tests use a server at once. The other threads wait for their turn.
THREADS := -- --test-threads 32
# These share one Kueue, or start control planes outside the pool. On two cores, more at once are slower.
KUEUE_THREADS := -- --test-threads 5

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

# IMAGE names the repository to which the image will be pushed.
dist: build
	rm -rf dist
	scripts/dist-platform.sh $(TARGET)/release/apportion dist
	scripts/dist.sh dist

# Every suite in one build, which keeps all cores busy.
build-tests:
	cargo test --locked --no-run --lib --bins --test '*'

test:
	cargo test --locked $(THREADS)

test-install:
	scripts/test-install.sh

test-release:
	cargo test --locked --test release -- --test-threads 3

test-page:
	cargo test --locked --test page $(THREADS)

test-kueue:
	scripts/tools.sh kueue
	APPORTION_BUILD_ETCD=1 cargo test --locked --test kueue $(KUEUE_THREADS)

test-resource-quota:
	cargo test --locked --test resource_quota $(THREADS)

test-yarn:
	cargo test --locked --test yarn $(THREADS)

lint:
	cargo fmt --check
	cargo check --locked
	cargo clippy --locked --all-targets --test '*' -- --deny warnings
	"$$(scripts/tools.sh shellcheck)" .ci/run scripts/*.sh .github/actions/*/*.sh
	"$$(scripts/tools.sh actionlint)" -shellcheck "$$(scripts/tools.sh shellcheck)" .github/workflows/*.yaml
	"$$(scripts/tools.sh cargo-deny)" --locked check licenses

generate:
	APPORTION_REGENERATE=1 cargo test --locked --test cli generated

# PARTS chooses among those that docs/performance.md names.
bench:
	APPORTION_BUILD_ETCD=1 APPORTION_JAVA_OPTIONS=-Xmx4g GOGC=100 ETCD_UNSAFE_NO_FSYNC=false \
		cargo bench --locked --bench peers -- $(PARTS)
