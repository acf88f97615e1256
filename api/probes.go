package api

// Ready is the body of GET /ready.
type Ready struct {
	Ready       bool   `json:"ready"`
	Warm        int    `json:"warm"`
	Sandbox     string `json:"sandbox"`
	Calibrating bool   `json:"calibrating"`
	Spent       bool   `json:"spent"`
}

// Pressure is the body of GET /pressure.
type Pressure struct {
	Running        int       `json:"running"`
	Queued         int       `json:"queued"`
	Warm           int       `json:"warm"`
	Parked         int       `json:"parked"`
	Contexts       int       `json:"contexts"`
	MaxContexts    int       `json:"maxContexts"`
	MaxConcurrent  int       `json:"maxConcurrent"`
	MaxQueued      int       `json:"maxQueued"`
	IsAvailable    bool      `json:"isAvailable"`
	Reason         string    `json:"reason"`
	CPU            float64   `json:"cpu"`
	Memory         float64   `json:"memory"`
	Threads        Threads   `json:"threads"`
	CapacitySource string    `json:"capacitySource"`
	Isolation      Isolation `json:"isolation"`
	Sandbox        string    `json:"sandbox"`
	IdleTimeoutMs  int64     `json:"idleTimeoutMs"`
	Date           int64     `json:"date"`
}

// Threads is the use of the tightest limit on threads. Max is 0 when none is known.
type Threads struct {
	Current int64 `json:"current"`
	Max     int64 `json:"max"`
}

// Isolation names the mechanism in force for each way in which a browser is confined.
type Isolation struct {
	Jail    string `json:"jail"`
	User    string `json:"user"`
	Kill    string `json:"kill"`
	MemCap  string `json:"memcap"`
	CPUCap  string `json:"cpucap"`
	PidCap  string `json:"pidcap"`
	Profile string `json:"profile"`
	// Notes say why each stronger mechanism is not in force.
	Notes []string `json:"notes"`
}

// BrowserVersion is what a browser says of itself. It is empty before the first launch.
type BrowserVersion struct {
	Browser         string `json:"Browser"`
	ProtocolVersion string `json:"Protocol-Version"`
	UserAgent       string `json:"User-Agent"`
	V8Version       string `json:"V8-Version"`
}

// Discovery is the body of GET /json/version. Gateways recognise a
// browserserve-compatible provider by the Browserserve fields.
type Discovery struct {
	BrowserVersion
	WebSocketDebuggerURL string `json:"webSocketDebuggerUrl"`
	Version              string `json:"Browserserve-Version"`
	MaxConcurrent        int    `json:"Browserserve-MaxConcurrent"`
	Calibrating          bool   `json:"Browserserve-Calibrating"`
	Proxy                bool   `json:"Browserserve-Proxy"`
}
