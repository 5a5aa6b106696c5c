name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  dev:
    name: ./dev ${{ matrix.command }}
    runs-on: ubuntu-24.04
    # The linters' findings depend on their version, so this is the system that .ci/run is kept passing on.
    container: debian:12
    timeout-minutes: 25
    strategy:
      fail-fast: false
      matrix:
        command: [demo, test, lint, sanitize, test-drivers oclgrind, fuzz 10]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates libclblast-dev libopenmpi-dev
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev ${{ matrix.command }}
