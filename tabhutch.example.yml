## Every setting, with its default. Copy this to tabhutch.yml, and remove the
## "# " before the keys that you change. docs/settings.md has the rest.
## Written by `go test ./internal/config -update`.

## Address to listen on; 0.0.0.0 is every interface.
# host: 127.0.0.1

## Port to listen on; 0 takes any free port. From 0 to 65535.
# port: 9222

## The credential that opens everything. Unset: generated into the 0600 file
## `token` in the data folder.
# token: ""

## The data folder. Unset: `tabhutch` in the user's state folder.
# dataDir: ""

## How long running sessions may go on after a request to shut down.
# drainTimeoutMs: 30000

## The ws, wss, http or https URL at which clients reach the server; it may have
## a path prefix. Unset: taken from each request.
# externalAddress: ""

## A domain whose every subdomain leads here. Each named session then gets a
## host name of its own.
# sessionDomain: ""

## IP addresses or CIDR ranges whose X-Forwarded-Proto, -Host and -Prefix
## headers count.
# trustedProxies: []

## The least severe level that is logged. One of `debug`, `info`, `warn`,
## `error`.
# log: info

## Logs how long each launch, each wait for a browser and each navigation takes.
# trace: false

## The account that a server started as root changes to, once it has its port
## and its cgroup.
# user: ""

auth:
  ## Opens throwaway sessions without a token, on any address.
  # disabled: false

  ## Web pages that may connect without a token, each as `scheme://host[:port]`.
  # allowedOrigins: []

  ## Further Host names that are accepted without a token on loopback.
  # allowedHosts: []

tls:
  ## PEM certificate chain for serving TLS. Needs `tls.keyFile`.
  # certFile: ""

  ## PEM private key of that certificate. Needs `tls.certFile`.
  # keyFile: ""

pool:
  ## Browsers kept started ahead of demand; 0 runs none while idle.
  # minReady: 1

  ## Most sessions awake at once; `auto` measures what the host can hold. At
  ## least 1.
  # maxSessions: auto

  ## Most clients that may wait for a session; further ones are refused.
  # maxQueue: 10

  ## How long a client may wait for a session.
  # queueTimeoutMs: 30000

  ## How long a spare browser beyond `pool.minReady` is kept unused.
  # warmIdleMs: 300000

  ## Age at which an unused browser is replaced; 0 is never.
  # warmMaxAgeMs: 3600000

  ## Finds an `auto` session limit by measuring real browsers; false estimates
  ## it.
  # calibrate: true

session:
  ## That of a session which does not say: a browser of its own, or a context of
  ## a shared one. One of `process`, `context`.
  # isolation: process

  ## Ends a session whose client has sent nothing for this long; 0 is off.
  # idleTimeoutMs: 0

  ## Interval of keep-alives on a quiet connection; 0 is off.
  # keepAliveMs: 20000

  ## Drops a client that neither reads nor answers pings for this long. At least
  ## 1.
  # unresponsiveMs: 300000

  ## Memory that one session may use, in MiB; 0 is no limit.
  # memoryMaxMb: 0

  ## Size of the in-memory folder that holds a browser's profile, in MiB; 0
  ## keeps it on disk.
  # tmpfsSizeMb: 512

  ## Disk that one session's folder may take, downloads and uploads included, in
  ## MiB. At least 1.
  # diskMaxMb: 4096

  ## How long a killed browser may take to go before that is logged as an error.
  ## At least 1.
  # killGraceMs: 5000

  ## CPU that one session may use, in percent of one core; 0 is no limit.
  # cpuPercent: 0

  ## Processes and threads that one session may have; 0 is no limit.
  # pidsMax: 0

  ## Serves one session, then exits. Forces `pool.maxSessions` to 1, and turns
  ## calibration and resuming off.
  # singleUse: false

  ## How long a browser is held for its client to resume after a broken
  ## connection; 0 is off.
  # resumeWindowMs: 0

shared:
  ## Most that one project's new contexts are spread over; `auto` is one for
  ## each CPU, and at most 8. From 1 to 1024.
  # browsers: auto

  ## Age after which one takes no new contexts, and ends with its last; 0 is
  ## never.
  # maxAgeMs: 3600000

  ## Contexts after which it does the same; 0 is never.
  # maxUses: 1000

daemon:
  ## Commands neither use nor start it, as with `--no-daemon`.
  # disabled: false

  ## The socket of a private one, in a folder that only its user can enter. It
  ## has a data folder of its own.
  # socket: ""

  ## How long it stays with no request and no session. At least 1.
  # idleMs: 600000

pressure:
  ## CPU use above which new clients are queued. From 1 to 100.
  # maxCpuPercent: 95

  ## Memory use above which new clients are refused. From 1 to 100.
  # maxMemoryPercent: 95

chrome:
  ## The browser, as a path or a name on PATH. Unset: searched for.
  # executablePath: ""

  ## Full Chromium, for the kind `chromium`. Unset: `chrome.executablePath`
  ## unless that is a headless shell, else searched for.
  # headedPath: ""

  ## How the server talks to browsers. Only `pipe` is accepted.
  # transport: pipe

  ## Runs browsers without Chromium's own sandbox.
  # noSandbox: false

  ## Refuses sessions where Chromium's sandbox cannot work. Conflicts with
  ## `chrome.noSandbox`.
  # requireSandbox: false

  ## Further command-line flags for each browser, one flag an entry.
  # extraFlags: []

  ## Folders of unpacked extensions to load. They need full Chromium.
  # extensions: []

  ## How long a browser may take to start. At least 1.
  # launchTimeoutMs: 30000

  ## Largest CDP message, in bytes. At least 1.
  # maxFrameBytes: 268435456

  ## Hides `navigator.webdriver`, and reports an ordinary Chrome user agent and
  ## a 1920x1080 screen.
  # stealth: false

lightpanda:
  ## Lightpanda, as a path or a name on PATH. Unset: `lightpanda` on PATH.
  # executablePath: ""

network:
  ## Whether sessions have a network at all. One of `egress`, `none`.
  # mode: egress

  ## The hosts that pages may reach. Left empty, it allows nothing.
  # allowHosts: ["*"]

  ## Hosts that pages may not reach.
  # blockHosts: []

  ## Private addresses, ranges or names that pages may reach.
  # allowPrivate: []

  ## Ports that are closed on public addresses: mail and mining.
  # blockedPorts: [25, 465, 587, 3333, 4444, 5555, 7777, 14444, 45700]

  ## URL schemes that clients may open beside http, https, about, blob and data,
  ## such as `file` or `chrome`.
  # allowSchemes: []

  ## PEM files of further certificate authorities to trust. Needs `certutil`,
  ## from libnss3-tools.
  # caFiles: []

  ## The address of the DNS server for pages' lookups. Unset: the system's.
  # dns: ""

  ## An upstream proxy for every session, as `scheme://user:password@host:port`.
  # proxy: ""

proxy:
  ## Lets a client name an upstream proxy for its session.
  # enabled: true

  ## Lets that proxy be on a private address.
  # allowPrivateUpstream: false

jail:
  ## Runs each browser in Linux namespaces of its own.
  # namespaces: true

  ## Gives each browser a cgroup; false makes none.
  # cgroups: true

  ## Further absolute host paths that browsers may read, such as a wrapper
  ## script's target or fonts.
  # readPaths: []

storage:
  ## The secret that encrypts them: at least 26 random characters. Unset:
  ## generated into the 0600 file `key` in the data folder.
  # key: ""

  ## How often an awake session's cookies, localStorage and tabs are saved, if
  ## it is named or writes a profile. At least 1.
  # saveEveryMs: 10000

store:
  ## The PostgreSQL that a fleet shares, as
  ## `postgres://user:password@host/database`. Unset: SQLite, in the data
  ## folder.
  # url: ""

blobs:
  ## The bucket that a fleet shares, as
  ## `s3://bucket/prefix?endpoint=https://host&region=name`. Unset: the data
  ## folder.
  # url: ""

fleet:
  ## The `host:port` at which the other nodes reach this one. It listens on that
  ## port for them alone.
  # address: ""

  ## How long a node keeps its sessions without reaching the database, and so
  ## how long those of a dead one are out of reach. At least 1000.
  # leaseMs: 30000

checkpoint:
  ## That of a named session which does not say. `memory` needs root and CRIU.
  ## One of `disk`, `memory`.
  # fidelity: disk

  ## CRIU 4.2 or later, as a path or a name on PATH. Unset: that of
  ## `install-criu`, else the one on PATH.
  # criuPath: ""

recording:
  ## An ffmpeg that has libvpx, as a path or a name on PATH. Unset: the one on
  ## PATH.
  # ffmpegPath: ""

prices:
  ## The price of an hour of one CPU, in usage reports. From 0 to 1000000000.
  # cpuHour: 0

  ## The price of a GiB of memory for an hour awake. From 0 to 1000000000.
  # gibHour: 0

  ## The price of a GiB that is kept at the end of a month. From 0 to
  ## 1000000000.
  # gibKept: 0

  ## The price of a GiB that sessions send. From 0 to 1000000000.
  # gibOut: 0
