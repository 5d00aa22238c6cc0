apiVersion: v1
kind: Namespace
metadata:
  name: checkout
  labels: {tenant: "true", team: shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: catalog
  labels: {tenant: "true", team: shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: support
  labels: {tenant: "true"}
