name: Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: windows-latest
    timeout-minutes: 45
    env:
      UTF8FS_TEST_WINFSP_DLL: C:\Program Files (x86)\WinFsp\bin\winfsp-x64.dll
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --component clippy --no-self-update
      - name: Install WinFsp
        run: choco install winfsp -y --no-progress
      - name: Install the MCP client that the tests drive
        run: npm ci --no-audit --no-fund
        working-directory: tests/node
      - name: Lint
        run: cargo clippy --locked --features winfsp-tests --lib --bins --tests -- -D warnings
      - name: Test, with real mounts and with cl.exe on the path
        run: |
          $installer = "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer"
          $studio = & "$installer\vswhere.exe" -latest -property installationPath
          & "$studio\Common7\Tools\Launch-VsDevShell.ps1" -Arch amd64 -HostArch amd64 -SkipAutomaticLocation
          cargo test --locked --features winfsp-tests --tests --no-fail-fast
      - name: Build for release
        run: cargo build --locked --release
      - uses: actions/upload-artifact@v4
        with:
          name: utf8fs-windows-x64
          path: target/release/utf8fs.exe
