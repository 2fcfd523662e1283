# Settings come from the environment, or from .env beside this file. See docs/deploying.md.
name: trodden

x-hub: &hub
  image: trodden:0.1.0
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: hub
  environment:
    TRODDEN_HUB_DATABASE: postgresql://trodden:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}@postgres:5432/trodden
    TRODDEN_HUB_REDIS: redis://:${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}@redis:6379/0
    TRODDEN_HUB_LOG: json
    # These are passed on if they are set.
    TRODDEN_HUB_HOSTED:
    TRODDEN_HUB_PRIVATE_NETWORKS:
    TRODDEN_HUB_METRICS_TOKEN:
    TRODDEN_HUB_SIGN_UP:
    TRODDEN_HUB_ORIGINS:
    TRODDEN_HUB_CONFIRMATIONS:
    TRODDEN_HUB_STALE_DAYS:
    TRODDEN_HUB_REQUESTS_PER_MINUTE:
    TRODDEN_HUB_CHECK_MINUTES:
    TRODDEN_HUB_SITE_CHECKS_PER_MINUTE:
    TRODDEN_HUB_REPORT_DAYS:
    TRODDEN_HUB_EVENT_DAYS:
    FORWARDED_ALLOW_IPS:
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 1g
  networks: [stores]
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-reaches-stores: &reaches-stores
  test:
    - CMD
    - python
    - -c
    - |
      import os, psycopg, redis
      psycopg.connect(os.environ["TRODDEN_HUB_DATABASE"]).close()
      redis.from_url(os.environ["TRODDEN_HUB_REDIS"]).ping()
  interval: 30s
  timeout: 15s
  start_period: 60s

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: trodden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]
    restart: unless-stopped
    healthcheck:
      # Over TCP: while it makes the database, the image runs a server that listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, trodden]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    # It keeps nothing on disk: jobs are in PostgreSQL, and a message only wakes a worker.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to the output of openssl rand -hex 24}
    networks: [stores]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 30s

  migrate:
    <<: *hub
    command: [hub, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *hub
    command: [hub, serve, --host, 0.0.0.0, --port, "8765"]
    ports: ["127.0.0.1:${PORT:-8765}:8765"]
    networks: [stores, front]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *hub
    command: [hub, worker, --concurrency, "2"]
    stop_grace_period: 60s
    healthcheck: *reaches-stores

  beat:
    <<: *hub
    command: [hub, beat]
    healthcheck: *reaches-stores

  browsers:
    <<: *hub
    profiles: [browsers]  # with TRODDEN_HUB_HOSTED=1
    image: trodden-browsers:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: browsers
    command: [hub, worker, --browsers, --concurrency, "2"]
    mem_limit: 4g
    pids_limit: 2048
    networks: [stores, outside]
    stop_grace_period: 300s
    healthcheck: *reaches-stores

networks:
  stores: {internal: true}
  front:
  outside:

volumes:
  postgres:
