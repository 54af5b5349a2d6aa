# Put POSTGRES_PASSWORD, and any setting of docs/operations.md, in a file named .env beside this one.
name: reproof

x-reproof: &reproof
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    REPROOF_URL: ${REPROOF_URL:-http://127.0.0.1:8000}
    REPROOF_LOG_FORMAT: ${REPROOF_LOG_FORMAT:-json}
    REPROOF_LOG_LEVEL: ${REPROOF_LOG_LEVEL:-info}
    DATABASE_URL: postgres://reproof@postgres/reproof
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    CELERY_BROKER_URL: redis://redis/0
    REPROOF_LOCAL_RUNNER: "off" # the sandbox cannot start in these containers, which also hold the keys
  volumes:
    - data:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *reproof
  depends_on:
    web: {condition: service_healthy} # which has migrated the database and made the keys

services:
  web:
    <<: *reproof
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
      interval: 10s
      start_period: 5m

  imports:
    <<: *worker
    command: celery -A reproof.celery worker -Q imports --concurrency 2

  reports:
    <<: *worker
    command: celery -A reproof.celery worker -Q reports --concurrency 2

  # Does reruns, if started with `--profile reruns`. It gets neither the data folder nor the site's settings.
  runner:
    profiles: [reruns]
    build: .
    init: true
    restart: unless-stopped
    command: reproof runner --url http://127.0.0.1:8000
    network_mode: service:web
    environment:
      REPROOF_TOKEN: ${REPROOF_RUNNER_TOKEN:-}
    cap_drop: [ALL]
    # Bubblewrap must make a user namespace and mount /proc in it.
    security_opt: ["no-new-privileges:true", "seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"]
    mem_limit: 6g
    depends_on:
      web: {condition: service_healthy, restart: true}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: reproof
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, reproof]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # jobs are rows in the database, so Redis need keep nothing
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
