# Give a fixed tag or a digest here for a build that never changes.
ARG NODE_IMAGE=docker.io/library/node:lts-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY server server
COPY workers workers
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && find dist \( -name '*.d.*ts' -o -name '*.tsbuildinfo' \) -delete

FROM ${NODE_IMAGE}
ENV NODE_ENV=production \
  TILEWRIGHT_HOST=0.0.0.0 \
  TILEWRIGHT_STATE=/state
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json LICENSE /app/
COPY data /data
RUN install -d -o node -g node /state \
  && chmod +x /app/dist/server/cli/main.js \
  && ln -s /app/dist/server/cli/main.js /usr/local/bin/tilewright

# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME ["/data", "/state"]
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["node", "-e", "const { TILEWRIGHT_PORT, PORT } = process.env; fetch(`http://127.0.0.1:${Number(TILEWRIGHT_PORT) || PORT || 3000}/_/ready`).then((r) => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["tilewright"]
CMD ["serve", "/data"]
