name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # Privileged, because the tests make user and mount namespaces.
      image: python:3.15-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --default-toolchain 1.100
      - run: .ci/run
