# Put POSTGRES_PASSWORD=... (letters and digits) in a file named .env, then: docker compose up
x-composes: &composes
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://composes:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/composes
    REDIS_URL: redis://redis/0
    COMPOSES_PUBLIC_URL: ${COMPOSES_PUBLIC_URL:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *composes
    command: composes serve --host 0.0.0.0 --no-worker
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *composes
    command: composes worker

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: composes
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username composes
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping
      interval: 5s
      retries: 20

volumes:
  data:
  postgres:
  redis:
