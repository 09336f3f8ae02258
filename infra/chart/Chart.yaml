apiVersion: v2
name: cartq
description: A queue in front of a shop's inventory, so that add-to-cart survives a flash sale.
type: application
version: 0.1.0
# The image has no shell, so the preStop pause needs Kubernetes' own sleep action.
kubeVersion: ">=1.30.0-0"
