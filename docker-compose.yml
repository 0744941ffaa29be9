# Dagster on PostgreSQL, for one workspace. Set POSTGRES_PASSWORD and PIP_ASSETS_WORKSPACE in .env;
# docs/how-to/run-on-a-share-or-cluster.md has the rest, and serve-a-release.md there the service `api`.
name: pip-assets

x-workspace: &workspace
  type: bind
  source: ${PIP_ASSETS_WORKSPACE:-./pip-assets-demo}
  target: /workspace
  bind:
    create_host_path: false

x-image: &image
  build: .
  user: ${PIP_ASSETS_USER:-1000:1000}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-dagster: &dagster
  <<: *image
  environment: &environment
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
  configs:
    - {source: instance, target: /dagster/dagster.yaml}
    - {source: locations, target: /dagster/workspace.yaml}
  volumes:
    - dagster-home:/dagster

x-probing: &probing
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 90s

services:
  postgres:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_DB: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}  # It refuses to start without one.
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      <<: *probing
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, dagster]

  # Creates Dagster's tables before anything else does, and fills in whatever they lack from the manifest.
  restore:
    <<: *dagster
    restart: "no"
    command: [pip-assets, rebuild-dagster]
    volumes: [dagster-home:/dagster, *workspace]
    depends_on:
      postgres: {condition: service_healthy}

  # Sensors and runs execute here, so the webserver and the daemon get neither the surveys nor the token.
  code:
    <<: *dagster
    hostname: code  # A fixed name lets it recognise a lease or a run that it left behind.
    command: [dagster, code-server, start, --host, 0.0.0.0, --port, "4000", -m, pip_assets.definitions]
    environment:
      <<: *environment
      DATALIBWEB_TOKEN: ${DATALIBWEB_TOKEN:-}
    volumes: [dagster-home:/dagster, *workspace]
    depends_on:
      restore: {condition: service_completed_successfully}
    healthcheck:
      <<: *probing
      test: [CMD, dagster, api, grpc-health-check, --host, 127.0.0.1, --port, "4000"]

  webserver:
    <<: *dagster
    command: [dagster-webserver, --host, 0.0.0.0, --port, "3000", -w, workspace.yaml]
    ports:
      - 127.0.0.1:${PIP_ASSETS_PORT:-3000}:3000
    depends_on:
      code: {condition: service_healthy}
    healthcheck:
      <<: *probing
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:3000/server_info')"]

  daemon:
    <<: *dagster
    command: [dagster-daemon, run, -w, workspace.yaml]
    depends_on:
      code: {condition: service_healthy}
    healthcheck:
      <<: *probing
      test: [CMD, dagster-daemon, liveness-check]

  dask-scheduler:
    <<: *image
    profiles: [cluster]
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --dashboard-address, "127.0.0.1:8787"]
    healthcheck:
      <<: *probing
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]

  dask-worker:
    <<: *image
    profiles: [cluster]
    # Dask would kill a worker at one core's share of the machine. With no limit of its own, memory_gb holds.
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --memory-limit, "0",
              --dashboard-address, "127.0.0.1:8790"]
    volumes: [*workspace]
    deploy:
      replicas: ${PIP_ASSETS_DASK_WORKERS:-2}
    depends_on:
      dask-scheduler: {condition: service_healthy}
    healthcheck:
      <<: *probing
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8790/health')"]

  # PIP's API. It gets a published folder alone, so neither the workspace nor a password is in its reach.
  api:
    <<: *image
    profiles: [api]
    command: [pip-assets, serve, /published, --host, 0.0.0.0, --port, "8080"]
    read_only: true
    tmpfs: [/tmp]
    networks: [api]
    volumes:
      - type: bind
        source: ${PIP_ASSETS_PUBLISHED:-./published}
        target: /published
        read_only: true
        bind:
          create_host_path: false
    ports:
      - 127.0.0.1:${PIP_ASSETS_API_PORT:-8080}:8080
    healthcheck:
      <<: *probing
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/pip/v1/health-check')"]

networks:
  api:  # Dagster and Dask, which have no login, are on the default one.

configs:
  instance:
    content: |
      instance_class: {module: pip_assets.defs.internals.instance, class: Instance}
      storage:
        postgres:
          postgres_db:
            hostname: postgres
            port: 5432
            db_name: dagster
            username: dagster
            password: {env: POSTGRES_PASSWORD}
      concurrency:
        pools: {granularity: run, default_limit: 1}
      python_logs: {python_log_level: INFO}
      telemetry: {enabled: false}
      nux: {enabled: false}
  locations:
    content: |
      load_from:
        - grpc_server: {host: code, port: 4000, location_name: pip_assets.definitions}

volumes:
  postgres-data:
  dagster-home:
