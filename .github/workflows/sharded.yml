# Runs profiles against one handler on one cluster, in shards, and merges the results.
name: Sharded run

on:
  workflow_call:
    inputs:
      name:
        description: Names the artifacts. It must differ between the calls of one workflow run.
        type: string
        required: true
      profiles:
        description: Profiles, with commas between them.
        type: string
        required: true
      handler-commit:
        description: A commit of the handler. Empty means the release that drainlab tests by default.
        type: string
      cluster:
        description: local or kind.
        type: string
        required: true
      node-image:
        description: kind's node image. Empty means its default.
        type: string

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: make build
      - if: inputs.handler-commit
        uses: actions/checkout@v6
        with:
          repository: aws/aws-node-termination-handler
          ref: ${{ inputs.handler-commit }}
          path: handler
          persist-credentials: false
      - name: Run the shard
        env:
          PROFILES: ${{ inputs.profiles }}
          HANDLER: ${{ inputs.handler-commit && './handler' || '' }}
          CLUSTER: ${{ inputs.cluster }}
          DRAINLAB_NODE_IMAGE: ${{ inputs.node-image }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: bin/drainlab run --profile="$PROFILES" ${HANDLER:+"--handler=$HANDLER"} --cluster="$CLUSTER" --shard="$SHARD" --out=shard
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}-of-${{ inputs.name }}
          path: shard
          overwrite: true
          retention-days: 3

  # A failed shard still has results, and merge refuses to pass if one has none.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: make build
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*-of-${{ inputs.name }}
          path: shards
      - run: bin/drainlab merge shards/* --out=merged
      - if: ${{ !cancelled() && hashFiles('merged/summary.md') }}
        run: cat merged/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: report-${{ inputs.name }}
          path: merged
          overwrite: true
