export CGO_ENABLED = 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
HOST = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
RELEASE_PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# A list of OS/ARCH, or "release" for the four above.
PLATFORMS ?= $(HOST)

# This puts the overlay that skips idle time in force. Tests and linters use it too, only to share the build cache.
OVERLAY = GOOS= GOARCH= go run -buildvcs=false ./internal/timeskip/overlay/with
GO_BUILD = go build -buildvcs=false -ldflags '-s -w -X github.com/drainlab/drainlab/harness/suite.version=$(VERSION)'

.PHONY: build install test race lint bench dist

build:
	$(OVERLAY) $(GO_BUILD) -o bin/drainlab ./cmd/drainlab

install:
	$(OVERLAY) $(GO_BUILD:build=install) ./cmd/drainlab

# The first run also compiles the handler, which takes minutes on a small machine.
# go test would vet every dependency again, for minutes more; CI runs go vet itself.
test: build
	DRAINLAB_BIN='$(CURDIR)/bin/drainlab' $(OVERLAY) go tool gotestsum -- -vet off -count 1 -timeout 30m ./...

# The detector needs cgo, so nothing in the build cache helps the first time. DRAINLAB_BIN stays a plain
# build, since an instrumented control plane is too slow to judge a handler by.
race: build
	CGO_ENABLED=1 DRAINLAB_BIN='$(CURDIR)/bin/drainlab' go tool gotestsum -- -race -vet off -count 1 -timeout 60m ./...

# ROWS chooses among the rows that docs/performance.md lists.
bench: build
	$(OVERLAY) go run ./bench bin/drainlab $(ROWS)

lint:
	$(OVERLAY) go vet ./...
	$(OVERLAY) golangci-lint run

dist: build
	rm -rf dist
	mkdir -p dist/stage/completions
	cp LICENSE README.md dist/stage
	bin/drainlab completion bash > dist/stage/completions/drainlab.bash
	bin/drainlab completion zsh > dist/stage/completions/_drainlab
	bin/drainlab completion fish > dist/stage/completions/drainlab.fish
	set -e; for platform in $(PLATFORMS:release=$(RELEASE_PLATFORMS)); do \
		os=$${platform%/*} arch=$${platform#*/}; \
		$(OVERLAY) GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o dist/stage/drainlab ./cmd/drainlab; \
		COPYFILE_DISABLE=1 tar -czf "dist/drainlab_$(or $(VERSION),devel)_$${os}_$$arch.tar.gz" -C dist/stage drainlab LICENSE README.md completions; \
	done
	rm -r dist/stage
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt
