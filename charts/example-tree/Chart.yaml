apiVersion: v2
name: example-tree
description: Renders a queue tree from nested values. Copy it, and install it apart from the controller.
type: application
version: 0.1.0
