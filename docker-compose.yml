x-server: &server
  build: { context: ., target: serve }
  read_only: true
  tmpfs: [/tmp]
  volumes: ["models:/models:ro"]
  environment:
    HMNET_API_KEYS: ${HMNET_API_KEYS:-}
    HMNET_ALLOWED_ORIGINS: ${HMNET_ALLOWED_ORIGINS:-}
  stop_grace_period: 30s
  restart: unless-stopped

services:
  server:
    <<: *server
    ports: ["127.0.0.1:8000:8000"]

  # docker compose up proxy
  replica:
    <<: *server
    profiles: [replicas]
    deploy: { replicas: 2 }
    cpus: ${HMNET_REPLICA_CPUS:-1}
  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    profiles: [replicas]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      replica: { condition: service_healthy }

  # docker compose run --rm train train /corpora/train.tsv --name mine
  train:
    build: { context: ., target: train }
    profiles: [train]
    volumes: ["models:/models", "work:/work", "${HMNET_CORPORA:-./corpora}:/corpora:ro"]

volumes:
  models:
  work:
