# In place of compose.yml, for fidelity memory. CRIU needs root and no seccomp filter, so the container
# does not confine the server. Browsers still run unprivileged, each in a jail.
name: tabhutch-memory
services:
  tabhutch:
    build: ..
    image: localhost/tabhutch
    pull_policy: build
    restart: unless-stopped
    ports: ["127.0.0.1:9222:9222"]
    environment:
      TABHUTCH_TOKEN: ${TABHUTCH_TOKEN:-}
      TABHUTCH_CHECKPOINT_FIDELITY: memory
    volumes: ["data:/var/lib/tabhutch"]
    user: "0:0"
    read_only: true
    tmpfs: [/tmp]
    # SYS_TIME is for the clock offsets of a restored browser.
    cap_add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE, SYS_TIME]
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
    ulimits: {nofile: 65536}
    stop_grace_period: 120s
volumes:
  data:
