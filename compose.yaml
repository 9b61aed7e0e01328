# Three nodes on PostgreSQL, behind HAProxy. See docs/installing.md.
name: callwright

x-settings: &settings
  CALLWRIGHT_API_KEY: ${CALLWRIGHT_API_KEY:?Set it in .env}
  CALLWRIGHT_SECRET_KEY: ${CALLWRIGHT_SECRET_KEY:?Set it in .env}
  CALLWRIGHT_DATABASE_URL: postgres://callwright@postgres/callwright
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
  # A call may last an hour, and a node stops as soon as its last has ended. Keep stop_grace_period 60 s above this,
  # so that any call that is left gets a goodbye, and not a kill.
  CALLWRIGHT_DRAIN_SECONDS: "3660"
  # Only the balancer can reach a node, and it overwrites X-Forwarded-For.
  CALLWRIGHT_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

x-node: &node
  build: .
  env_file: .env
  init: true
  restart: unless-stopped
  stop_grace_period: 3720s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres: { condition: service_healthy }

services:
  postgres:
    image: postgres:17-bookworm
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: callwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, as the image first runs a temporary server on its Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=callwright]
      interval: 2s
      retries: 30

  node1:
    <<: *node
    environment: { <<: *settings, CALLWRIGHT_NODE_URL: "http://node1:8080" }
  node2:
    <<: *node
    environment: { <<: *settings, CALLWRIGHT_NODE_URL: "http://node2:8080" }
  node3:
    <<: *node
    environment: { <<: *settings, CALLWRIGHT_NODE_URL: "http://node3:8080" }

  balancer:
    image: haproxy:3.0-alpine
    restart: unless-stopped
    stop_grace_period: 3720s
    ports: ["${LISTEN_ON:-127.0.0.1:8080}:8080"]
    volumes: ["./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    depends_on: [node1, node2, node3]

volumes:
  database:
