// Package config reads the server's settings from flags, the environment and a file.
package config

import "time"

// Millis is a duration that is written as whole milliseconds.
type Millis int

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// Config is every setting. A field's key tag is its name in the file.
type Config struct {
	Host            string   `key:"host"`
	Port            int      `key:"port"`
	Token           string   `key:"token"`
	DataDir         string   `key:"dataDir"`
	DrainTimeoutMs  Millis   `key:"drainTimeoutMs"`
	ExternalAddress string   `key:"externalAddress"`
	TrustedProxies  []string `key:"trustedProxies"`
	Log             string   `key:"log"`
	Auth            Auth     `key:"auth"`
	TLS             TLS      `key:"tls"`
	Pool            Pool     `key:"pool"`
	Session         Session  `key:"session"`
	Pressure        Pressure `key:"pressure"`
	Chrome          Chrome   `key:"chrome"`
	Proxy           Proxy    `key:"proxy"`
	Jail            Jail     `key:"jail"`
}

// Auth says who may connect without a credential.
type Auth struct {
	Disabled       bool     `key:"disabled"`
	AllowedOrigins []string `key:"allowedOrigins"`
	AllowedHosts   []string `key:"allowedHosts"`
}

// TLS names the certificate that the port serves.
type TLS struct {
	CertFile string `key:"certFile"`
	KeyFile  string `key:"keyFile"`
}

// Pool sizes the warm stock and the queue.
type Pool struct {
	MinReady       int    `key:"minReady"`
	MaxSessions    int    `key:"maxSessions"`
	MaxQueue       int    `key:"maxQueue"`
	QueueTimeoutMs Millis `key:"queueTimeoutMs"`
	WarmIdleMs     Millis `key:"warmIdleMs"`
	WarmMaxAgeMs   Millis `key:"warmMaxAgeMs"`
	Calibrate      bool   `key:"calibrate"`
}

// Session bounds each session.
type Session struct {
	IdleTimeoutMs  Millis `key:"idleTimeoutMs"`
	KeepAliveMs    Millis `key:"keepAliveMs"`
	UnresponsiveMs Millis `key:"unresponsiveMs"`
	MemoryMaxMb    int    `key:"memoryMaxMb"`
	TmpfsSizeMb    int    `key:"tmpfsSizeMb"`
	KillGraceMs    Millis `key:"killGraceMs"`
	CPUPercent     int    `key:"cpuPercent"`
	PidsMax        int    `key:"pidsMax"`
	SingleUse      bool   `key:"singleUse"`
	ResumeWindowMs Millis `key:"resumeWindowMs"`
}

// Pressure holds the load above which clients are slowed or refused.
type Pressure struct {
	MaxCPUPercent    float64 `key:"maxCpuPercent"`
	MaxMemoryPercent float64 `key:"maxMemoryPercent"`
}

// Chrome says which browser runs, and how.
type Chrome struct {
	ExecutablePath  string   `key:"executablePath"`
	Transport       string   `key:"transport"`
	NoSandbox       bool     `key:"noSandbox"`
	RequireSandbox  bool     `key:"requireSandbox"`
	ExtraFlags      []string `key:"extraFlags"`
	LaunchTimeoutMs Millis   `key:"launchTimeoutMs"`
	MaxFrameBytes   int      `key:"maxFrameBytes"`
	Stealth         bool     `key:"stealth"`
}

// Proxy governs the upstream proxies that clients may ask for.
type Proxy struct {
	Enabled              bool `key:"enabled"`
	AllowPrivateUpstream bool `key:"allowPrivateUpstream"`
}

// Jail shapes what confines each browser.
type Jail struct {
	Namespaces bool     `key:"namespaces"`
	Cgroups    bool     `key:"cgroups"`
	ReadPaths  []string `key:"readPaths"`
}
