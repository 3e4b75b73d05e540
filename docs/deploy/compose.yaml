# nginx before two replicas that share one PostGIS database. See ../replicas.md.
name: tilewright-replicas

x-replica: &replica
  build: ../..
  # The URLs hold no password: PGPASSWORD gives it.
  command: [serve, 'postgresql://postgres@database/gis']
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    TILEWRIGHT_STATE: postgresql://postgres@database/gis
    TILEWRIGHT_PUBLIC_URL: ${TILEWRIGHT_PUBLIC_URL:-http://localhost:8080}
    # Each of these is passed on only if it is set in the shell or in .env.
    TILEWRIGHT_READ_TOKEN:
    TILEWRIGHT_WRITE_TOKEN:
    TILEWRIGHT_CORS:
  depends_on:
    database: { condition: service_healthy }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  one: *replica
  two: *replica

  nginx:
    image: nginx:stable-alpine
    ports:
      # Drop the address to publish the tiles beyond this machine.
      - 127.0.0.1:8080:8080
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      one: { condition: service_healthy, restart: true }
      two: { condition: service_healthy, restart: true }
    restart: unless-stopped

  database:
    image: postgis/postgis:15-3.3
    environment:
      POSTGRES_DB: gis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image keeps closed until it has installed PostGIS.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  database:
