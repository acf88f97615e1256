// Package config reads the server's settings from flags, the environment and a file.
//
// No error or note repeats a setting's value. A slip in indentation or quoting
// can put the token into any other setting, and messages end up in logs.
package config

import (
	"net/netip"
	"time"
)

// Millis is a duration that is written as whole milliseconds.
type Millis int

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Config is every setting. One field is all that a new setting needs; run
// `go test ./internal/config -update` afterwards to rewrite the documents.
//
//	key      its name in the file, from which its variable's name follows
//	default  its default as a user would write it; "auto" is stored as 0
//	min, max a number's bounds; min is 0 unless given
//	oneof    the words that it accepts
//	form     the shape of its text, or of each entry: a case in normalise
//	blank    "kept" if no value means an empty list, and not the default
//	doc      one line for docs/settings.md and tabhutch.example.yml
type Config struct {
	Host            string     `key:"host" default:"127.0.0.1" form:"host" doc:"Address to listen on; 0.0.0.0 is every interface."`
	Port            int        `key:"port" default:"9222" max:"65535" doc:"Port to listen on; 0 takes any free port."`
	Token           string     `key:"token" doc:"The credential that opens everything. Unset: generated into the 0600 file 'token' in the data folder."`
	DataDir         string     `key:"dataDir" form:"path" doc:"The data folder. Unset: 'tabhutch' in the user's state folder."`
	DrainTimeoutMs  Millis     `key:"drainTimeoutMs" default:"30000" doc:"How long running sessions may go on after a request to shut down."`
	ExternalAddress string     `key:"externalAddress" form:"url" doc:"The ws, wss, http or https URL at which clients reach the server; it may have a path prefix. Unset: taken from each request."`
	SessionDomain   string     `key:"sessionDomain" form:"host" doc:"A domain whose every subdomain leads here. Each named session then gets a host name of its own."`
	TrustedProxies  []string   `key:"trustedProxies" form:"range" doc:"IP addresses or CIDR ranges whose X-Forwarded-Proto, -Host and -Prefix headers count."`
	Log             string     `key:"log" default:"info" oneof:"debug info warn error" doc:"The least severe level that is logged."`
	Trace           bool       `key:"trace" default:"false" doc:"Logs how long each launch, each wait for a browser and each navigation takes."`
	User            string     `key:"user" doc:"The account that a server started as root changes to, once it has its port and its cgroup."`
	Auth            Auth       `key:"auth"`
	TLS             TLS        `key:"tls"`
	Pool            Pool       `key:"pool"`
	Session         Session    `key:"session"`
	Shared          Shared     `key:"shared"`
	Daemon          Daemon     `key:"daemon"`
	Pressure        Pressure   `key:"pressure"`
	Chrome          Chrome     `key:"chrome"`
	Lightpanda      Lightpanda `key:"lightpanda"`
	Network         Network    `key:"network"`
	Proxy           Proxy      `key:"proxy"`
	Jail            Jail       `key:"jail"`
	Storage         Storage    `key:"storage"`
	Store           Store      `key:"store"`
	Blobs           Blobs      `key:"blobs"`
	Fleet           Fleet      `key:"fleet"`
	Checkpoint      Checkpoint `key:"checkpoint"`
	Recording       Recording  `key:"recording"`
	Prices          Prices     `key:"prices"`
}

// Auth says who may connect without a credential.
type Auth struct {
	Disabled       bool     `key:"disabled" default:"false" doc:"Opens throwaway sessions without a token, on any address."`
	AllowedOrigins []string `key:"allowedOrigins" form:"origin" doc:"Web pages that may connect without a token, each as 'scheme://host[:port]'."`
	AllowedHosts   []string `key:"allowedHosts" form:"host" doc:"Further Host names that are accepted without a token on loopback."`
}

// TLS names the certificate that the port serves.
type TLS struct {
	CertFile string `key:"certFile" form:"path" doc:"PEM certificate chain for serving TLS. Needs 'tls.keyFile'."`
	KeyFile  string `key:"keyFile" form:"path" doc:"PEM private key of that certificate. Needs 'tls.certFile'."`
}

// Pool sizes the warm stock and the queue.
type Pool struct {
	MinReady       int    `key:"minReady" default:"1" doc:"Browsers kept started ahead of demand; 0 runs none while idle."`
	MaxSessions    int    `key:"maxSessions" default:"auto" min:"1" doc:"Most sessions awake at once; 'auto' measures what the host can hold."`
	MaxQueue       int    `key:"maxQueue" default:"10" doc:"Most clients that may wait for a session; further ones are refused."`
	QueueTimeoutMs Millis `key:"queueTimeoutMs" default:"30000" doc:"How long a client may wait for a session."`
	WarmIdleMs     Millis `key:"warmIdleMs" default:"300000" doc:"How long a spare browser beyond 'pool.minReady' is kept unused."`
	WarmMaxAgeMs   Millis `key:"warmMaxAgeMs" default:"3600000" doc:"Age at which an unused browser is replaced; 0 is never."`
	Calibrate      bool   `key:"calibrate" default:"true" doc:"Finds an 'auto' session limit by measuring real browsers; false estimates it."`
}

// Session bounds each session.
type Session struct {
	Isolation      string `key:"isolation" default:"process" oneof:"process context" doc:"That of a session which does not say: a browser of its own, or a context of a shared one."`
	IdleTimeoutMs  Millis `key:"idleTimeoutMs" default:"0" doc:"Ends a session whose client has sent nothing for this long; 0 is off."`
	KeepAliveMs    Millis `key:"keepAliveMs" default:"20000" doc:"Interval of keep-alives on a quiet connection; 0 is off."`
	UnresponsiveMs Millis `key:"unresponsiveMs" default:"300000" min:"1" doc:"Drops a client that neither reads nor answers pings for this long."`
	MemoryMaxMb    int    `key:"memoryMaxMb" default:"0" doc:"Memory that one session may use, in MiB; 0 is no limit."`
	TmpfsSizeMb    int    `key:"tmpfsSizeMb" default:"512" doc:"Size of the in-memory folder that holds a browser's profile, in MiB; 0 keeps it on disk."`
	DiskMaxMb      int    `key:"diskMaxMb" default:"4096" min:"1" doc:"Disk that one session's folder may take, downloads and uploads included, in MiB."`
	KillGraceMs    Millis `key:"killGraceMs" default:"5000" min:"1" doc:"How long a killed browser may take to go before that is logged as an error."`
	CPUPercent     int    `key:"cpuPercent" default:"0" doc:"CPU that one session may use, in percent of one core; 0 is no limit."`
	PidsMax        int    `key:"pidsMax" default:"0" doc:"Processes and threads that one session may have; 0 is no limit."`
	SingleUse      bool   `key:"singleUse" default:"false" doc:"Serves one session, then exits. Forces 'pool.maxSessions' to 1, and turns calibration and resuming off."`
	ResumeWindowMs Millis `key:"resumeWindowMs" default:"0" doc:"How long a browser is held for its client to resume after a broken connection; 0 is off."`
}

// Shared governs the browsers that contexts share.
type Shared struct {
	Browsers int    `key:"browsers" default:"auto" min:"1" max:"1024" doc:"Most that one project's new contexts are spread over; 'auto' is one for each CPU, and at most 8."`
	MaxAgeMs Millis `key:"maxAgeMs" default:"3600000" doc:"Age after which one takes no new contexts, and ends with its last; 0 is never."`
	MaxUses  int    `key:"maxUses" default:"1000" doc:"Contexts after which it does the same; 0 is never."`
}

// Daemon governs the server that client commands start when they find none.
type Daemon struct {
	Disabled bool   `key:"disabled" default:"false" doc:"Commands neither use nor start it, as with '--no-daemon'."`
	Socket   string `key:"socket" form:"path" doc:"The socket of a private one, in a folder that only its user can enter. It has a data folder of its own."`
	IdleMs   Millis `key:"idleMs" default:"600000" min:"1" doc:"How long it stays with no request and no session."`
}

// Pressure holds the load above which clients are slowed or refused.
type Pressure struct {
	MaxCPUPercent    float64 `key:"maxCpuPercent" default:"95" min:"1" max:"100" doc:"CPU use above which new clients are queued."`
	MaxMemoryPercent float64 `key:"maxMemoryPercent" default:"95" min:"1" max:"100" doc:"Memory use above which new clients are refused."`
}

// Chrome says which browser runs, and how.
type Chrome struct {
	ExecutablePath  string   `key:"executablePath" form:"program" doc:"The browser, as a path or a name on PATH. Unset: searched for."`
	HeadedPath      string   `key:"headedPath" form:"program" doc:"Full Chromium, for the kind 'chromium'. Unset: 'chrome.executablePath' unless that is a headless shell, else searched for."`
	Transport       string   `key:"transport" default:"pipe" form:"transport" doc:"How the server talks to browsers. Only 'pipe' is accepted."`
	NoSandbox       bool     `key:"noSandbox" default:"false" doc:"Runs browsers without Chromium's own sandbox."`
	RequireSandbox  bool     `key:"requireSandbox" default:"false" doc:"Refuses sessions where Chromium's sandbox cannot work. Conflicts with 'chrome.noSandbox'."`
	ExtraFlags      []string `key:"extraFlags" form:"flag" doc:"Further command-line flags for each browser, one flag an entry."`
	Extensions      []string `key:"extensions" form:"path" doc:"Folders of unpacked extensions to load. They need full Chromium."`
	LaunchTimeoutMs Millis   `key:"launchTimeoutMs" default:"30000" min:"1" doc:"How long a browser may take to start."`
	MaxFrameBytes   int      `key:"maxFrameBytes" default:"268435456" min:"1" doc:"Largest CDP message, in bytes."`
	Stealth         bool     `key:"stealth" default:"false" doc:"Hides 'navigator.webdriver', and reports an ordinary Chrome user agent and a 1920x1080 screen."`
}

// Lightpanda says where that kind of browser is.
type Lightpanda struct {
	ExecutablePath string `key:"executablePath" form:"program" doc:"Lightpanda, as a path or a name on PATH. Unset: 'lightpanda' on PATH."`
}

// Storage governs profiles and sessions on disk.
type Storage struct {
	Key         string `key:"key" doc:"The secret that encrypts them: at least 26 random characters. Unset: generated into the 0600 file 'key' in the data folder."`
	SaveEveryMs Millis `key:"saveEveryMs" default:"10000" min:"1" doc:"How often an awake session's cookies, localStorage and tabs are saved, if it is named or writes a profile."`
}

// Store is where records are kept.
type Store struct {
	URL string `key:"url" doc:"The PostgreSQL that a fleet shares, as 'postgres://user:password@host/database'. Unset: SQLite, in the data folder."`
}

// Blobs is where saved state is kept.
type Blobs struct {
	URL string `key:"url" doc:"The bucket that a fleet shares, as 's3://bucket/prefix?endpoint=https://host&region=name'. Unset: the data folder."`
}

// Fleet is for a server that shares its stores.
type Fleet struct {
	Address string `key:"address" doc:"The 'host:port' at which the other nodes reach this one. It listens on that port for them alone."`
	LeaseMs Millis `key:"leaseMs" default:"30000" min:"1000" doc:"How long a node keeps its sessions without reaching the database, and so how long those of a dead one are out of reach."`
}

// Recording governs videos.
type Recording struct {
	FFmpegPath string `key:"ffmpegPath" form:"program" doc:"An ffmpeg that has libvpx, as a path or a name on PATH. Unset: the one on PATH."`
}

// Checkpoint governs the keeping of browsers' memory.
type Checkpoint struct {
	Fidelity string `key:"fidelity" default:"disk" oneof:"disk memory" doc:"That of a named session which does not say. 'memory' needs root and CRIU."`
	CRIUPath string `key:"criuPath" form:"program" doc:"CRIU 4.2 or later, as a path or a name on PATH. Unset: that of 'install-criu', else the one on PATH."`
}

// Prices turn usage into a cost, in any one currency.
type Prices struct {
	CPUHour float64 `key:"cpuHour" default:"0" max:"1000000000" doc:"The price of an hour of one CPU, in usage reports."`
	GiBHour float64 `key:"gibHour" default:"0" max:"1000000000" doc:"The price of a GiB of memory for an hour awake."`
	GiBKept float64 `key:"gibKept" default:"0" max:"1000000000" doc:"The price of a GiB that is kept at the end of a month."`
	GiBOut  float64 `key:"gibOut" default:"0" max:"1000000000" doc:"The price of a GiB that sessions send."`
}

// Network holds the operator's rules on where pages may connect. A session's own can only narrow them.
type Network struct {
	Mode         string   `key:"mode" default:"egress" oneof:"egress none" doc:"Whether sessions have a network at all."`
	AllowHosts   []string `key:"allowHosts" default:"*" form:"rule" blank:"kept" doc:"The hosts that pages may reach. Left empty, it allows nothing."`
	BlockHosts   []string `key:"blockHosts" form:"rule" doc:"Hosts that pages may not reach."`
	AllowPrivate []string `key:"allowPrivate" form:"rule" doc:"Private addresses, ranges or names that pages may reach."`
	BlockedPorts []string `key:"blockedPorts" default:"25,465,587,3333,4444,5555,7777,14444,45700" form:"port" doc:"Ports that are closed on public addresses: mail and mining."`
	AllowSchemes []string `key:"allowSchemes" form:"scheme" doc:"URL schemes that clients may open beside http, https, about, blob and data, such as 'file' or 'chrome'."`
	CAFiles      []string `key:"caFiles" form:"path" doc:"PEM files of further certificate authorities to trust. Needs 'certutil', from libnss3-tools."`
	DNS          string   `key:"dns" form:"dns" doc:"The address of the DNS server for pages' lookups. Unset: the system's."`
	Proxy        string   `key:"proxy" form:"upstream" doc:"An upstream proxy for every session, as 'scheme://user:password@host:port'."`
}

// Proxy governs the upstream proxies that clients may ask for.
type Proxy struct {
	Enabled              bool `key:"enabled" default:"true" doc:"Lets a client name an upstream proxy for its session."`
	AllowPrivateUpstream bool `key:"allowPrivateUpstream" default:"false" doc:"Lets that proxy be on a private address."`
}

// Jail shapes what confines each browser.
type Jail struct {
	Namespaces bool     `key:"namespaces" default:"true" doc:"Runs each browser in Linux namespaces of its own."`
	Cgroups    bool     `key:"cgroups" default:"true" doc:"Gives each browser a cgroup; false makes none."`
	ReadPaths  []string `key:"readPaths" form:"absolute" doc:"Further absolute host paths that browsers may read, such as a wrapper script's target or fonts."`
}

// TrustedProxyRanges gives TrustedProxies as ranges; an address is a range of one.
// Load refuses malformed entries, and in a Config made otherwise they trust nobody.
func (c Config) TrustedProxyRanges() []netip.Prefix {
	var ranges []netip.Prefix
	for _, entry := range c.TrustedProxies {
		if r, err := parseRange(entry); err == nil {
			ranges = append(ranges, r)
		}
	}
	return ranges
}
