name: Nightly

on:
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Shards merge only if they tested the same code, so main is resolved once for all of them.
  handler-main:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      commit: ${{ steps.checkout.outputs.commit }}
    steps:
      - id: checkout
        uses: actions/checkout@v6
        with:
          repository: aws/aws-node-termination-handler
          ref: main
          persist-credentials: false

  suite:
    needs: handler-main
    strategy:
      fail-fast: false
      matrix:
        handler: [release, main]
        # The local cluster has one Kubernetes version: the one that is linked into drainlab.
        target:
          - {name: local, cluster: local, image: ""}
          - {name: kind-1.34, cluster: kind, image: ""}
          - {name: kind-1.35, cluster: kind, image: "docker.io/kindest/node:v1.35.0"}
          - {name: kind-1.36, cluster: kind, image: "docker.io/kindest/node:v1.36.1"}
          - {name: kind-1.37, cluster: kind, image: "docker.io/kindest/node:v1.37.0"}
    name: ${{ matrix.handler }} on ${{ matrix.target.name }}
    uses: ./.github/workflows/sharded.yml
    with:
      name: ${{ matrix.handler }}-${{ matrix.target.name }}
      profiles: core,upstream,extended,regressions,churn,applications
      handler-commit: ${{ matrix.handler == 'main' && needs.handler-main.outputs.commit || '' }}
      cluster: ${{ matrix.target.cluster }}
      node-image: ${{ matrix.target.image }}

  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: make build
      - name: Explore, with a new seed each night
        run: bin/drainlab explore --for 10m --seed "$GITHUB_RUN_NUMBER" --out explored
      - if: ${{ !cancelled() && hashFiles('explored/summary.md') }}
        run: cat explored/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: explored
          path: explored
          overwrite: true
