"""DigitalOcean Kubernetes, which publishes no formula: its nodes are named, and never judged."""

from kubectl_units.reservations.model import Provider, has_label

PROVIDER = Provider("doks", lambda node: has_label(node, "doks.digitalocean.com/"), lambda machine: [])
