# A tag vX.Y.Z publishes the image and the chart to the repository's ghcr.io, and the files to its releases.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version-file: .python-version

      - name: Build the image, and try it
        run: |
          docker build --tag plugate .
          test "$(docker run --rm plugate --version)" = "plugate ${GITHUB_REF_NAME#v}"
          docker run --rm --read-only --volume "$PWD/examples/plugins:/plugins:ro" plugate preview /plugins/review-kit

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker tag plugate "$repository:$version"
          docker push "$repository:$version"
          digest=$(docker inspect --format '{{index .RepoDigests 0}}' "$repository:$version")

          .ci/release-files "$repository:$version@${digest#*@}" dist
          docker cp "$(docker create plugate):/usr/local/bin/plugate" plugate
          tar -czf "dist/plugate-$version-linux-amd64.tar.gz" plugate LICENSE
          (cd dist && sha256sum -- * > ../SHA256SUMS)

          PYTHONPATH=tests python3 -m harness.tools helm push "dist/plugate-$version.tgz" "oci://$repository/charts"
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/* SHA256SUMS
