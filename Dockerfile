# The same image as `make image` builds without an engine.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release && scripts/image-root.sh target/release/apportion /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/apportion"]
CMD ["run"]
