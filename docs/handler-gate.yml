# Copy this to .github/workflows/ in the handler's repository. Replace OWNER and COMMIT with those of your copy of drainlab.
name: drainlab

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  core:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # kind takes a quarter of an hour, so pull requests go without it.
        cluster: ${{ fromJSON(github.event_name == 'push' && '["local", "kind"]' || '["local"]') }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: OWNER/drainlab/.github/actions/drainlab@COMMIT
        with:
          profile: core
          handler: .
          cluster: ${{ matrix.cluster }}
          out: ${{ runner.temp }}/drainlab
          artifact: drainlab-${{ matrix.cluster }}
          # Turn this on once .drainlab.yaml accepts each severe defect that is left.
          strict: "false"
