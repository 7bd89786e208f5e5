FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY operator operator
# Linked statically: `plugate sync` copies this binary into agents' containers, where it runs Hermes's guards.
# `make static` links the binary of the tests the same way.
RUN cargo rustc --locked --package plugate --bin plugate --profile dist -- -C target-feature=+crt-static

# The public certificate authorities, a user, and no shell or library.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /source/target/dist/plugate /usr/local/bin/plugate
COPY LICENSE /usr/share/doc/plugate/LICENSE
# glibc would give each thread a heap of its own, and each heap keeps the most that it ever held.
ENV MALLOC_ARENA_MAX=2
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/plugate"]
