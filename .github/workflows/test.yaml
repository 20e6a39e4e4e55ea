name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  without-docker:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Let the kubelet's sandbox make a user namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
  kind:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test --kind
