# Needs a Secret named trodden, with TRODDEN_HUB_DATABASE and TRODDEN_HUB_REDIS. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trodden
resources:
  - namespace.yaml
  - network.yaml
  - migrate.yaml
  - api.yaml
  - worker.yaml
  - beat.yaml
configMapGenerator:
  - name: trodden
    literals:
      - TRODDEN_HUB_LOG=json
images:
  - {name: trodden, newTag: 0.1.0}
