ARG GO_IMAGE=docker.io/library/golang:1.26-trixie
ARG BASE_IMAGE=docker.io/library/debian:trixie-slim

FROM ${BASE_IMAGE} AS browsers
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates chromium chromium-headless-shell curl ffmpeg libnss3-tools tzdata xvfb \
      fontconfig fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --user-group --home-dir /var/lib/tabhutch --shell /usr/sbin/nologin tabhutch \
 && install -d -o tabhutch -g tabhutch -m 700 /var/lib/tabhutch

FROM --platform=${BUILDPLATFORM} ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY api api
COPY client client
COPY cmd cmd
COPY internal internal
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=${TARGETARCH} go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /tabhutch ./cmd/tabhutch

FROM browsers
COPY --from=build /tabhutch /usr/local/bin/tabhutch
COPY deploy/healthcheck.sh /usr/local/bin/tabhutch-healthcheck
# Outside the data folder, which a volume hides.
RUN mkdir /opt/tabhutch && tabhutch install-criu --data-dir /opt/tabhutch
ENV TABHUTCH_HOST=0.0.0.0 \
    TABHUTCH_DATA_DIR=/var/lib/tabhutch \
    TABHUTCH_CHECKPOINT_CRIU_PATH=/opt/tabhutch/criu/usr/sbin/criu
# A number, since Kubernetes cannot tell that a name is not root.
USER 10001:10001
VOLUME /var/lib/tabhutch
EXPOSE 9222
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["tabhutch-healthcheck"]
ENTRYPOINT ["tabhutch"]
CMD ["serve"]
