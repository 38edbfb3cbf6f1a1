name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  DIST_INSTALLER: https://github.com/axodotdev/cargo-dist/releases/download/v0.34.0/cargo-dist-installer.sh

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # The containers have glibc 2.28, so that the Linux binaries run on older systems than the runners.
        include:
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_x86_64}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: quay.io/pypa/manylinux_2_28_aarch64}
          - {os: macos-latest, target: aarch64-apple-darwin}
          - {os: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        if: matrix.container
        run: |
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Install dist and maturin
        run: |
          curl --proto '=https' -LsSf "$DIST_INSTALLER" | sh
          PIPX_BIN_DIR="$HOME/.cargo/bin" pipx install 'maturin==1.17.3'
      - name: Check that the tag is the crate's version
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: .ci/package "$GITHUB_REPOSITORY" "$TARGET"
      - run: .ci/try-binary "$PWD/target/$TARGET/dist/navyk"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/distrib/*.*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: target/distrib
          merge-multiple: true
      - run: curl --proto '=https' -LsSf "$DIST_INSTALLER" | sh
      - run: .ci/package "$GITHUB_REPOSITORY" installers
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm target/distrib/*-dist-manifest.json
          find target/distrib -maxdepth 1 -type f -exec gh release create "$GITHUB_REF_NAME" --generate-notes {} +
