FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X cep/cmd/internal/cli.version=$VERSION" -o /image/bin/ ./cmd/cep ./cmd/cepc \
 && GOOS=$TARGETOS GOARCH=$TARGETARCH deploy/notices >/image/NOTICES.txt \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp

# The binaries are static and hold their own time zones.
FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/bin/cep"]
CMD ["--help"]
