# Needs POSTGRES_PASSWORD and STOLP_ADMIN_KEY, in the environment or in .env. See docs/deployment.md.
name: stolp

x-environment: &environment
  STOLP_DATABASE_URL: postgresql://stolp@postgres/stolp
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random text}

x-stolp: &stolp
  build: .
  environment: *environment
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stolp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random text}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stolp]
      interval: 2s
      retries: 30

  migrate:
    <<: *stolp
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *stolp
    command: [serve, --no-worker]
    environment:
      <<: *environment
      STOLP_ADMIN_KEY: ${STOLP_ADMIN_KEY:?set STOLP_ADMIN_KEY to a long random text}
    ports: ["127.0.0.1:${STOLP_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *stolp
    command: [worker]

volumes:
  postgres:
