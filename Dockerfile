# Linked statically: `plugate sync` copies this binary into agents' containers, where it runs Hermes's guards.
FROM rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY operator operator
RUN cargo build --locked --release --bin plugate

# The public certificate authorities, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /source/target/release/plugate /usr/local/bin/plugate
ENTRYPOINT ["/usr/local/bin/plugate"]
