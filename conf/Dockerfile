# From the repository's root: docker build -f conf/Dockerfile -t ugc-server .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package ugc-server

FROM debian:12-slim
# For an object store that is reached by HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Relative paths start at the executable's folder, which is /app in DLU's image too.
WORKDIR /app
COPY --from=build /source/target/release/UgcServer /app/UgcServer
EXPOSE 2008/tcp
ENTRYPOINT ["/app/UgcServer"]
