name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, binary: navyk}
          - {os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, binary: navyk}
          - {os: macos-latest, target: aarch64-apple-darwin, binary: navyk}
          - {os: windows-latest, target: x86_64-pc-windows-msvc, binary: navyk.exe}
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: cargo build --release --locked
      - name: Try the binary
        run: |
          "target/release/$BINARY" run commit -i style=conventional
          "target/release/$BINARY" lint --strict
      - name: Pack it
        run: |
          mkdir navyk
          cp "target/release/$BINARY" README.md LICENSE-APACHE LICENSE-MIT navyk/
          "navyk/$BINARY" man > navyk/navyk.1
          tar -czf "navyk-$TARGET.tar.gz" navyk
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: navyk-${{ matrix.target }}.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum ./*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz SHA256SUMS
