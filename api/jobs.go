package api

// These are Browserless's bodies, and so are in camelCase. Times are in milliseconds.

// Job is the body of POST /content, and what the other one-shot jobs share with it.
type Job struct {
	URL         string      `json:"url,omitempty" doc:"Give either this or html."`
	HTML        string      `json:"html,omitempty"`
	GotoOptions GotoOptions `json:"gotoOptions,omitzero"`
	BestAttempt bool        `json:"bestAttempt,omitempty" doc:"Goes on when a wait runs out of time."`

	WaitForTimeout  int           `json:"waitForTimeout,omitempty" minimum:"0" maximum:"2147483647"`
	WaitForFunction *FunctionWait `json:"waitForFunction,omitempty"`
	WaitForSelector *SelectorWait `json:"waitForSelector,omitempty"`
	WaitForEvent    *EventWait    `json:"waitForEvent,omitempty"`

	Viewport             *JobViewport      `json:"viewport,omitempty" doc:"The default is 800 by 600."`
	UserAgent            any               `json:"userAgent,omitzero" doc:"Text, or an object with userAgent."`
	Cookies              []map[string]any  `json:"cookies,omitempty"`
	SetExtraHTTPHeaders  map[string]string `json:"setExtraHTTPHeaders,omitempty"`
	Authenticate         *Login            `json:"authenticate,omitempty"`
	EmulateMediaType     string            `json:"emulateMediaType,omitempty" enum:"screen,print"`
	SetJavaScriptEnabled *bool             `json:"setJavaScriptEnabled,omitempty"`
	AddScriptTag         []Tag             `json:"addScriptTag,omitempty" maxItems:"100"`
	AddStyleTag          []Tag             `json:"addStyleTag,omitempty" maxItems:"100"`

	RejectResourceTypes  []string      `json:"rejectResourceTypes,omitempty" maxItems:"100"`
	RejectRequestPattern []string      `json:"rejectRequestPattern,omitempty" maxItems:"400" doc:"In RE2's syntax."`
	RequestInterceptors  []Interceptor `json:"requestInterceptors,omitempty" maxItems:"400"`
}

// GotoOptions say how a job's page is opened.
type GotoOptions struct {
	Timeout   int    `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
	WaitUntil any    `json:"waitUntil,omitzero" doc:"load, domcontentloaded, networkidle0 or networkidle2, or a list of them."`
	Referer   string `json:"referer,omitempty"`
}

// FunctionWait waits for a function to give something true.
type FunctionWait struct {
	Fn      string `json:"fn" minLength:"1"`
	Polling any    `json:"polling,omitzero" doc:"How often, if it is a number."`
	Timeout int    `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
}

// SelectorWait waits for an element.
type SelectorWait struct {
	Selector string `json:"selector" minLength:"1"`
	Hidden   bool   `json:"hidden,omitempty"`
	Visible  bool   `json:"visible,omitempty"`
	Timeout  int    `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
}

// EventWait waits for an event on the document or the window.
type EventWait struct {
	Event   string `json:"event" minLength:"1"`
	Timeout int    `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
}

// JobViewport is Puppeteer's.
type JobViewport struct {
	Width             int     `json:"width" minimum:"1" maximum:"10000"`
	Height            int     `json:"height" minimum:"1" maximum:"10000"`
	DeviceScaleFactor float64 `json:"deviceScaleFactor,omitempty" minimum:"0" maximum:"8"`
	IsMobile          bool    `json:"isMobile,omitempty"`
	HasTouch          bool    `json:"hasTouch,omitempty"`
	IsLandscape       bool    `json:"isLandscape,omitempty"`
}

// Login answers a site's challenge for a name and a password.
type Login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// Tag is a script or a style sheet to add.
type Tag struct {
	URL     string `json:"url,omitempty"`
	Content string `json:"content,omitempty"`
	Type    string `json:"type,omitempty"`
	ID      string `json:"id,omitempty"`
}

// Interceptor answers the requests that match.
type Interceptor struct {
	Pattern  string       `json:"pattern" doc:"In RE2's syntax."`
	Response MockResponse `json:"response"`
}

// MockResponse is an Interceptor's answer.
type MockResponse struct {
	Status      int               `json:"status,omitempty" minimum:"100" maximum:"999"`
	Headers     map[string]string `json:"headers,omitempty"`
	ContentType string            `json:"contentType,omitempty"`
	Body        string            `json:"body,omitempty"`
}

// ScreenshotJob is the body of POST /screenshot.
type ScreenshotJob struct {
	Job
	Options    ScreenshotOptions `json:"options,omitzero"`
	Selector   string            `json:"selector,omitempty" doc:"Only this element."`
	ScrollPage bool              `json:"scrollPage,omitempty" doc:"Scrolls through the page first, for what loads lazily."`
}

// ScreenshotOptions are Puppeteer's.
type ScreenshotOptions struct {
	Type                  string `json:"type,omitempty" enum:"png,jpeg,webp"`
	Quality               *int   `json:"quality,omitempty" minimum:"0" maximum:"100"`
	FullPage              bool   `json:"fullPage,omitempty"`
	Clip                  *Clip  `json:"clip,omitempty"`
	OmitBackground        bool   `json:"omitBackground,omitempty"`
	Encoding              string `json:"encoding,omitempty" enum:"binary,base64"`
	OptimizeForSpeed      *bool  `json:"optimizeForSpeed,omitempty" doc:"The default is true. False makes a smaller file, more slowly."`
	CaptureBeyondViewport *bool  `json:"captureBeyondViewport,omitempty" doc:"Ignored: it is whenever that is needed."`
	FromSurface           *bool  `json:"fromSurface,omitempty" doc:"Ignored."`
}

// Clip is a part of a page, in CSS pixels from its corner.
type Clip struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width" minimum:"1" maximum:"100000"`
	Height float64 `json:"height" minimum:"1"`
	Scale  float64 `json:"scale,omitempty" minimum:"0" maximum:"8"`
}

// PDFJob is the body of POST /pdf.
type PDFJob struct {
	Job
	Options PDFOptions `json:"options,omitzero"`
}

// PDFOptions are Puppeteer's. A length is a number of pixels, or text that ends in px, in, cm or mm.
type PDFOptions struct {
	Format              string         `json:"format,omitempty" doc:"Letter, the default; Legal, Tabloid, Ledger, or A0 to A6."`
	Width               any            `json:"width,omitzero"`
	Height              any            `json:"height,omitzero"`
	Margin              map[string]any `json:"margin,omitempty" doc:"top, right, bottom and left."`
	FullPage            bool           `json:"fullPage,omitempty" doc:"One sheet, as tall as the page."`
	Scale               float64        `json:"scale,omitempty" minimum:"0.1" maximum:"2"`
	Landscape           bool           `json:"landscape,omitempty"`
	PageRanges          string         `json:"pageRanges,omitempty"`
	PrintBackground     bool           `json:"printBackground,omitempty"`
	OmitBackground      bool           `json:"omitBackground,omitempty"`
	PreferCSSPageSize   bool           `json:"preferCSSPageSize,omitempty"`
	DisplayHeaderFooter bool           `json:"displayHeaderFooter,omitempty"`
	HeaderTemplate      string         `json:"headerTemplate,omitempty"`
	FooterTemplate      string         `json:"footerTemplate,omitempty"`
	Tagged              *bool          `json:"tagged,omitempty"`
	Outline             bool           `json:"outline,omitempty"`
	WaitForFonts        *bool          `json:"waitForFonts,omitempty"`
	Timeout             int            `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
}

// ScrapeJob is the body of POST /scrape.
type ScrapeJob struct {
	Job
	Elements  []Selection `json:"elements" maxItems:"1000"`
	DebugOpts *DebugOpts  `json:"debugOpts,omitempty"`
}

// Selection is waited for, and then read.
type Selection struct {
	Selector string `json:"selector" minLength:"1"`
	Timeout  int    `json:"timeout,omitempty" minimum:"0" maximum:"2147483647"`
}

// DebugOpts say what else a scrape gives.
type DebugOpts struct {
	Console    bool `json:"console,omitempty" doc:"Its errors."`
	Cookies    bool `json:"cookies,omitempty"`
	HTML       bool `json:"html,omitempty"`
	Network    bool `json:"network,omitempty"`
	Screenshot bool `json:"screenshot,omitempty"`
}

// Scraped is the answer to POST /scrape.
type Scraped struct {
	Data  []Selected     `json:"data"`
	Debug map[string]any `json:"debug,omitempty"`
}

// Selected is what one selector matched.
type Selected struct {
	Selector string           `json:"selector"`
	Results  []ScrapedElement `json:"results"`
}

// ScrapedElement is one match.
type ScrapedElement struct {
	Text       string      `json:"text"`
	HTML       string      `json:"html"`
	Attributes []Attribute `json:"attributes"`
	Top        float64     `json:"top"`
	Left       float64     `json:"left"`
	Width      float64     `json:"width"`
	Height     float64     `json:"height"`
}

// Attribute is one of an element's.
type Attribute struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
