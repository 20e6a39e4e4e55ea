# A template: `scripts/release` fills in the version, addresses and checksums, and writes dist/units.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: units
spec:
  version: v${version}
  shortDescription: Explain node headroom and unschedulable pods
  description: |
    Shows what each node reserves, whether that is what its provider should
    reserve, and how much room the pods leave. Explains why a pod is Pending,
    with the exact shortfall on each node and fixes checked against the
    scheduler's rules. It only reads from the cluster.
  caveats: |
    This plugin needs Python 3.15 on PATH.
    For shell completion, see `kubectl units completion --help`.
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: ${linux_amd64_uri}
      sha256: ${linux_amd64_sha256}
      bin: kubectl-units
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: ${linux_arm64_uri}
      sha256: ${linux_arm64_sha256}
      bin: kubectl-units
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: ${darwin_amd64_uri}
      sha256: ${darwin_amd64_sha256}
      bin: kubectl-units
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: ${darwin_arm64_uri}
      sha256: ${darwin_arm64_sha256}
      bin: kubectl-units
