name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, command: bash .ci/run}
          - {os: macos-latest, command: cargo test --locked --no-fail-fast}
          - {os: windows-latest, command: cargo test --locked --no-fail-fast}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ${{ matrix.command }}
        shell: bash
