# From the repository's root:
#   docker build -f deploy/Dockerfile -t trodden:0.1.0 .
#   docker build -f deploy/Dockerfile -t trodden-browsers:0.1.0 --target browsers .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY trodden trodden
COPY platform platform
COPY runner runner
COPY anonymizer anonymizer
COPY taskgraph taskgraph
RUN python -m venv /opt/trodden && /opt/trodden/bin/pip install --no-cache-dir -c constraints.txt '.[server]'

FROM ${BASE} AS common
# As process 1, tini reaps what a browser leaves behind.
RUN apt-get update && apt-get install -y --no-install-recommends tini && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp trodden
COPY --from=build /opt/trodden /opt/trodden
# All that lasts is in PostgreSQL, so only /tmp need be writable.
ENV PATH=/opt/trodden/bin:$PATH HOME=/tmp TRODDEN_HOME=/tmp/trodden HF_HOME=/opt/models PYTHONUNBUFFERED=1
# The hub searches with this model and the browsers match with it. Neither could download it later.
RUN python -c 'from trodden_taskgraph.match import embedding; assert embedding.load()' && chmod -R a+rX /opt/models
ENV HF_HUB_OFFLINE=1
WORKDIR /tmp
ENTRYPOINT ["tini", "--", "trodden"]

FROM common AS browsers
RUN apt-get update && apt-get install -y --no-install-recommends chromium fonts-liberation \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
CMD ["hub", "worker", "--browsers"]

FROM common AS hub
USER 10001:10001
EXPOSE 8765
CMD ["hub", "serve", "--host", "0.0.0.0", "--port", "8765"]
