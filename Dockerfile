# docker build -t lagtop .
# Debian 13, since the librdkafka of 12 cannot log in to Kafka 4 with SCRAM.
ARG BASE=docker.io/library/debian:13-slim

FROM $BASE AS build
COPY . /src
RUN /src/scripts/package deb

FROM $BASE
COPY --from=build /src/build/packages/ /tmp/packages/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates krb5-user libsasl2-modules-gssapi-mit /tmp/packages/*.deb \
    && rm -rf /tmp/packages /var/lib/apt/lists/* \
    && install -d -o 65532 -g 0 -m 770 /var/lib/lagtop

# The store, and SQLite's temporary files, go to a volume, so that the root may be read-only.
ENV LANG=C.UTF-8 STATE_DIRECTORY=/var/lib/lagtop SQLITE_TMPDIR=/var/lib/lagtop
VOLUME /var/lib/lagtop
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["lagtop"]
CMD ["serve", "--listen", "0.0.0.0:8000", "--config", "/etc/lagtop/config.ini"]
