package agent

import "github.com/tabhutch/tabhutch/internal/cdp"

type dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"defaultPrompt"`
	// Accepted comes with its closing.
	Accepted bool `json:"result"`
}

// noticeDialog reports every dialog, but between steps it leaves them to clients.
func (a *Agent) noticeDialog(in *tab, message cdp.Message) func() {
	var d dialog
	_ = message.Decode(&d) // it is to be closed all the same
	if string(message.Method) == "Page.javascriptDialogOpening" {
		in.dialog = &d
		return a.answerDialog(in)
	}
	switch open := in.dialog; {
	case open == nil:
	case open.Type == "alert":
		a.note("acknowledged an alert: %.500q", open.Message)
	case d.Accepted:
		a.note("accepted a %s: %.500q", open.Type, open.Message)
	default:
		a.note("dismissed a %s: %.500q; a step with dialog: accept accepts it", open.Type, open.Message)
	}
	in.dialog, a.dialogs = nil, a.dialogs+1
	a.stir()
	return nil
}

// answerDialog returns the work of answering a tab's dialog as the running step says, or nil. mu is held.
func (a *Agent) answerDialog(in *tab) func() {
	// A step that waits for a person leaves that person's dialogs alone.
	if a.step == nil || in.dialog == nil || (a.step.Op == "" || a.step.Op == "wait_for") && a.Audience.Attended() {
		return nil
	}
	answer := params{"accept": a.step.Dialog == "accept" || in.dialog.Type == "alert" || in.dialog.Type == "beforeunload" && a.step.Dialog == "", "promptText": in.dialog.Default}
	if a.step.PromptText != "" {
		answer["promptText"] = a.step.PromptText
	}
	return func() { a.send(in.session, "Page.handleJavaScriptDialog", answer) }
}
