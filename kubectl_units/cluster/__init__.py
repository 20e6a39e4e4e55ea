"""All input: kubeconfigs, the API server, saved files, kubelets and Prometheus."""
