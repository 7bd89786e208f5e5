FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY operator operator
RUN cargo build --locked --release --bin plugate

# glibc, libgcc and the public certificate authorities; no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/plugate /usr/local/bin/plugate
ENTRYPOINT ["/usr/local/bin/plugate"]
