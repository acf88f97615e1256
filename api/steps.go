package api

// Step is an action with its arguments. Each action takes only some of the fields.
type Step struct {
	Op string `json:"op" doc:"The action's name."`

	Target  *Target  `json:"target,omitempty" doc:"A ref such as e5, a name, label or text, or a locator."`
	To      *Target  `json:"to,omitempty" doc:"Where to drop it."`
	Submit  *Target  `json:"submit,omitempty" doc:"What to click afterwards."`
	Fields  []Field  `json:"fields,omitempty" doc:"Each has a target, and a value, an option or checked."`
	Value   *string  `json:"value,omitempty" doc:"The new value."`
	Text    string   `json:"text,omitempty" doc:"What to type."`
	Key     string   `json:"key,omitempty" doc:"Such as Enter, ArrowDown, a or Control+a."`
	Option  *string  `json:"option,omitempty" doc:"Its value or label."`
	Checked *bool    `json:"checked,omitempty" doc:"The default is true."`
	Files   []string `json:"files,omitzero" doc:"Paths: over HTTP, in the session's folder. None clears the input."`
	DX      int      `json:"dx,omitempty" doc:"Pixels to the right."`
	DY      int      `json:"dy,omitempty" doc:"Pixels down."`

	Expect        *Condition  `json:"expect,omitempty" doc:"A condition to wait for afterwards."`
	Condition     *Condition  `json:"condition,omitempty" doc:"What to wait for."`
	Conditions    []Condition `json:"conditions,omitempty" doc:"All must hold."`
	Approved      bool        `json:"approved,omitempty" doc:"A person has approved it, after approval_required."`
	Consequential *bool       `json:"consequential,omitempty" doc:"Whether it needs approval, in place of a guess from its label."`
	Dialog        string      `json:"dialog,omitempty" doc:"What to do with a confirm or a prompt. The default is dismiss."`
	PromptText    string      `json:"prompt_text,omitempty" doc:"The answer to a prompt that is accepted."`
	TimeoutMs     *int        `json:"timeout_ms,omitempty" maximum:"120000" doc:"How long it may wait. The default is 10000."`

	URL        string `json:"url,omitempty" doc:"An address. For a route, a glob: ** is anything, * anything but a slash, and ? one character."`
	WaitUntil  string `json:"wait_until,omitempty" doc:"The default is load."`
	Expression string `json:"expression,omitempty" doc:"A promise is awaited."`

	Mode        string `json:"mode,omitempty" doc:"The default is compact."`
	Format      string `json:"format,omitempty" doc:"The default is the first."`
	SinceLast   bool   `json:"since_last,omitempty" doc:"Only what has changed since the last snapshot."`
	Search      string `json:"search,omitempty" doc:"Only what has this text, or is in a row that does."`
	Offset      int    `json:"offset,omitempty" doc:"The next_offset of the page before."`
	MaxElements int    `json:"max_elements,omitempty" maximum:"100000" doc:"Lines, in place of the limit of 10 KB."`
	MaxNodes    int    `json:"max_nodes,omitempty" maximum:"100000" doc:"The default is 500."`
	Mark        string `json:"mark,omitempty" doc:"The ref of an element to outline."`
	All         bool   `json:"all,omitempty" doc:"Every match, however many or few."`
	FullPage    bool   `json:"full_page,omitempty" doc:"Beyond the viewport."`
	Landscape   bool   `json:"landscape,omitempty" doc:"Turns the paper."`
	Name        string `json:"name,omitempty" doc:"Of the file, the saved state, the frame or the assertion."`

	Index         *int   `json:"index,omitempty" doc:"From list_tabs."`
	URLContains   string `json:"url_contains,omitempty" doc:"The first whose URL has this."`
	TitleContains string `json:"title_contains,omitempty" doc:"The first whose title has this."`
	Last          bool   `json:"last,omitempty" doc:"The newest."`
	Main          bool   `json:"main,omitempty" doc:"The whole tab again."`
	Width         int    `json:"width,omitempty" maximum:"10000" doc:"In CSS pixels."`
	Height        int    `json:"height,omitempty" maximum:"10000" doc:"In CSS pixels."`

	URLRegex string            `json:"url_regex,omitempty" doc:"In RE2's syntax."`
	Method   string            `json:"method,omitempty" doc:"Only requests with this one."`
	Action   string            `json:"action,omitempty" doc:"The default is fulfill."`
	Status   int               `json:"status,omitempty" maximum:"999" doc:"The default is 200."`
	Body     string            `json:"body,omitempty" doc:"The answer, as text."`
	JSON     any               `json:"json,omitzero" doc:"The answer, as JSON."`
	Headers  map[string]string `json:"headers,omitempty" doc:"Those of the answer."`
	Error    string            `json:"error,omitempty" doc:"How it is aborted."`
	DelayMs  int               `json:"delay_ms,omitempty" maximum:"120000" doc:"Before the answer."`
	Times    int               `json:"times,omitempty" doc:"The route goes after so many."`
	ID       string            `json:"id,omitempty" doc:"That of a route."`

	Cookies []map[string]any `json:"cookies,omitempty" doc:"Each has a name, a value, and a url or a domain, as in CDP."`
	State   any              `json:"state,omitzero" doc:"A storageState."`
}

// Field is one part of a form.
type Field struct {
	Target  *Target `json:"target"`
	Value   *string `json:"value,omitempty"`
	Option  *string `json:"option,omitempty"`
	Checked *bool   `json:"checked,omitempty"`
}

// Target finds an element. In JSON, a bare string is an auto one with that Query.
type Target struct {
	By       string `json:"by" enum:"auto,ref,role,label,text,test_id,css,xpath"`
	Query    string `json:"query,omitempty" doc:"Tried as a ref, an accessible name, a label, a test id, whole text, and then part of the text."`
	Ref      string `json:"ref,omitempty"`
	Role     string `json:"role,omitempty"`
	Name     string `json:"name,omitempty"`
	Text     string `json:"text,omitempty"`
	ID       string `json:"id,omitempty"`
	Selector string `json:"selector,omitempty"`
	Expr     string `json:"expr,omitempty"`
	Exact    bool   `json:"exact,omitempty"`
	Nth      *int   `json:"nth,omitempty" doc:"Which of several, from 0."`
}

// MaxTimeoutMs is the longest that a step may wait.
const MaxTimeoutMs = 120000

// Auto is the Target that a bare string stands for.
func Auto(query string) *Target { return &Target{By: "auto", Query: query} }

// Condition is something that may be true of a page. Each Type takes only some of the fields.
type Condition struct {
	Type        string  `json:"type"`
	Target      *Target `json:"target,omitempty"`
	Value       *string `json:"value,omitempty"`
	Text        *string `json:"text,omitempty"`
	Pattern     string  `json:"pattern,omitempty"`
	Count       *int    `json:"count,omitempty"`
	Checked     *bool   `json:"checked,omitempty"`
	URLContains string  `json:"url_contains,omitempty"`
	Method      string  `json:"method,omitempty"`
}

// Steps is the body of POST …/actions.
type Steps struct {
	Steps     []Step `json:"steps" nullable:"false" minItems:"1" maxItems:"1000"`
	TimeoutMs int    `json:"timeout_ms,omitempty" minimum:"0" maximum:"2147483647" doc:"For all the steps together. None waits past it, and those after it fail."`
	KeepGoing bool   `json:"keep_going,omitempty" doc:"Runs the steps after one that fails."`
	Record    string `json:"record,omitempty" enum:"failures,all" doc:"The steps after which to add a screenshot and a snapshot to the evidence."`
}

// What Steps.Record can be.
const (
	RecordFailures = "failures"
	RecordAll      = "all"
)
