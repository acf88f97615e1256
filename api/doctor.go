package api

// Finding is the result of one check of a host.
type Finding struct {
	Check  string `json:"check"`
	Status string `json:"status" enum:"ok,warn,fail"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty" doc:"All but an ok one have it."`
}

// Findings is the body of GET /v1/doctor.
type Findings struct {
	OK       bool      `json:"ok" doc:"None has failed."`
	Version  string    `json:"version" doc:"The server's."`
	Findings []Finding `json:"findings"`
}
