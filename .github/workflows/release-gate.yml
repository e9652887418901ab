name: Release gate

on:
  workflow_dispatch:
    inputs:
      candidate:
        description: The handler's branch, tag or commit to be released
        default: main
        required: true
      base:
        description: The release to compare it with. Empty means the one that drainlab tests by default
      repeat:
        description: Repeats of each run, for comparing latency
        default: "10"
        required: true

permissions:
  contents: read

jobs:
  # A branch can move between jobs, so it is resolved once for both.
  candidate:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      commit: ${{ steps.checkout.outputs.commit }}
    steps:
      - id: checkout
        uses: actions/checkout@v6
        with:
          repository: aws/aws-node-termination-handler
          ref: ${{ inputs.candidate }}
          persist-credentials: false

  conformance:
    needs: candidate
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: make build
      - uses: actions/checkout@v6
        with:
          repository: aws/aws-node-termination-handler
          ref: ${{ needs.candidate.outputs.commit }}
          path: handler
          persist-credentials: false
      - run: bin/drainlab run --profile core --cluster kind --handler ./handler --out conformance
      - if: ${{ !cancelled() && hashFiles('conformance/conformance-core.md') }}
        run: cat conformance/conformance-core.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: conformance
          path: conformance
          overwrite: true

  # Both builds run on one machine, so that a difference in latency is the handler's.
  compare:
    needs: candidate
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      BASE: ${{ inputs.base }}
      REPEAT: ${{ inputs.repeat }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - run: make build
      - uses: actions/checkout@v6
        with:
          repository: aws/aws-node-termination-handler
          ref: ${{ needs.candidate.outputs.commit }}
          path: handler
          persist-credentials: false
      - name: Run the base, which may fail what the candidate fixes
        continue-on-error: true
        run: bin/drainlab run --profile core ${BASE:+"--handler=$BASE"} --repeat="$REPEAT" --out runs/base
      - name: Run the candidate
        run: bin/drainlab run --profile core --handler ./handler --repeat="$REPEAT" --out runs/candidate
      - name: Compare
        if: ${{ !cancelled() }}
        shell: bash # Naming the shell turns on pipefail, so that compare's exit code is the step's.
        run: bin/drainlab compare runs/base runs/candidate | tee runs/comparison.txt
      - if: ${{ !cancelled() && hashFiles('runs/comparison.txt') }}
        run: sed 's/^/    /' runs/comparison.txt >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: comparison
          path: runs
          overwrite: true
