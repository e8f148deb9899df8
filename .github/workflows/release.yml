name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/release/git-snowball${{ matrix.suffix }}
      # The program remembers this, and `init --ci` writes it into the jobs.
      SNOWBALL_RELEASE: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build against an old glibc, so that the program runs on old systems
        if: runner.os == 'Linux'
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --env SNOWBALL_RELEASE --volume "$PWD:/source" --workdir /source
          rust:1.95-bullseye cargo build --release --locked
      - name: Build
        if: runner.os != 'Linux'
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable build --release --locked
      - name: Check that the tag is the version
        run: test "$("$PROGRAM" --version)" = "git-snowball ${GITHUB_REF_NAME#v}"
      - name: Run the main loop
        run: PATH="$PWD/target/release:$PATH" .ci/smoke
      - run: .ci/package "$PROGRAM" "$TARGET" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  extension:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: npm --prefix .ci ci
      - run: .ci/package-vscode dist
      - uses: actions/upload-artifact@v4
        with:
          name: vscode
          path: dist/*

  publish:
    needs: [build, extension]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Add the install script and the checksums
        working-directory: dist
        run: |
          from="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sed "s|^from=''$|from='$from'|" ../install.sh > install.sh
          sha256sum -- *.tar.gz *.vsix install.sh > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
