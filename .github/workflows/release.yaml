name: Release
on:
  push:
    tags: ["*-operator/v*"]
permissions:
  contents: read
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.work, cache-dependency-path: "**/go.sum"}
      - uses: mamba-org/setup-micromamba@v2
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY_HOST }}
          username: ${{ secrets.REGISTRY_USERNAME }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - run: make release
        env:
          TAG: ${{ github.ref_name }}
          REGISTRY: ${{ vars.REGISTRY }}
