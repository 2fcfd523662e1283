# Nothing comes in, and nothing goes out but to DNS and the two stores, unless another policy adds to this one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trodden
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trodden}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # For a store outside the namespace, put an ipBlock in place of its podSelector.
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: postgresql}
      ports:
        - {port: 5432, protocol: TCP}
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: redis}
      ports:
        - {port: 6379, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trodden-api
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trodden
      app.kubernetes.io/component: api
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {trodden-client: "true"}
      ports:
        - {port: 8765, protocol: TCP}
