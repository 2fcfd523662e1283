# The base, and a worker that checks public tasks in its own browser.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trodden
resources:
  - ../base
  - browsers.yaml
  - network.yaml
configMapGenerator:
  - name: trodden
    behavior: merge
    literals:
      - TRODDEN_HUB_HOSTED=1
      # A network that is listed here needs a rule in network.yaml too.
      - TRODDEN_HUB_PRIVATE_NETWORKS=
images:
  - {name: trodden-browsers, newTag: 0.1.0}
