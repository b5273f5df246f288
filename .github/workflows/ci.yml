name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 0"

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the API is compared with the released commit
      # The workspace's `rust-version`, so that CI also checks that claim.
      - run: rustup toolchain install 1.95 --profile minimal --component rustfmt,clippy
      - run: rustup default 1.95
      - run: .ci/run
        env:
          MUTANTS_ONE_IN: ${{ github.event_name == 'schedule' && 1 || 4 }}
      - if: github.event_name == 'schedule'
        run: .ci/released
