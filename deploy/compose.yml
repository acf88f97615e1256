# docker compose -f deploy/compose.yml up --build --detach
name: tabhutch
services:
  tabhutch:
    build: ..
    image: localhost/tabhutch
    pull_policy: build
    restart: unless-stopped
    ports: ["127.0.0.1:9222:9222"]
    environment:
      # Unset, one is generated into /var/lib/tabhutch/token.
      TABHUTCH_TOKEN: ${TABHUTCH_TOKEN:-}
    volumes: ["data:/var/lib/tabhutch"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Allows user namespaces, for Chromium's sandbox and the jail.
      - seccomp=./seccomp.json
      # The jail mounts a /proc, which the kernel refuses while parts of the container's are covered.
      - systempaths=unconfined
      # Docker's AppArmor profile forbids every mount.
      - apparmor=unconfined
    ulimits: {nofile: 65536}
    # drainTimeoutMs, and then time to save.
    stop_grace_period: 60s
volumes:
  data:
