ARG NODE_VERSION=22

# This image has the compiler that better-sqlite3 needs if no binary of it can be fetched.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack --pack-destination /tmp
WORKDIR /app
RUN tar -xzf /tmp/callwright-*.tgz --strip-components=1 \
    && cp /source/package-lock.json . \
    && npm pkg delete scripts \
    && npm ci --omit=dev

FROM node:${NODE_VERSION}-bookworm-slim
COPY --from=build /app /app
RUN chmod +x /app/dist/cli.js \
    && ln -s /app/dist/cli.js /usr/local/bin/callwright \
    && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production CALLWRIGHT_DATA_DIR=/data
USER node
WORKDIR /app
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["node", "-e", "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# No shell stands between, so SIGTERM reaches the gateway and it lets calls end. Docker kills it after
# 10 seconds unless it is run with --stop-timeout.
ENTRYPOINT ["node", "/app/dist/cli.js"]
CMD ["serve", "--host", "0.0.0.0"]
