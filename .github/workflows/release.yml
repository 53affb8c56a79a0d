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
          # The oldest runners, so that the binaries need the oldest C library.
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    env:
      ARCHIVE: utf8fs-${{ github.ref_name }}-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked --no-track --path . --root "$ARCHIVE"
      - name: Add the manual, the completions and the documents
        run: |
          mkdir -p "$ARCHIVE/share/man/man1" "$ARCHIVE/completions"
          "$ARCHIVE/bin/utf8fs" manual > "$ARCHIVE/share/man/man1/utf8fs.1"
          for shell in bash zsh fish powershell; do
            "$ARCHIVE/bin/utf8fs" completions "$shell" > "$ARCHIVE/completions/utf8fs.$shell"
          done
          cp -r LICENSE README.md README.zh-CN.md docs "$ARCHIVE"
      - if: runner.os == 'Linux'
        run: tar czf "$ARCHIVE.tar.gz" "$ARCHIVE"
      - if: runner.os == 'Windows'
        run: 7z a "$ARCHIVE.zip" "$ARCHIVE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            *.tar.gz
            *.zip

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum utf8fs-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes utf8fs-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
