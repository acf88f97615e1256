package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/agent"
)

const pixelsPerInch = 96

// PDF makes the job that prints a page.
func PDF(body api.PDFJob) (*Job, error) {
	options := body.Options
	request, err := printRequest(options)
	if err != nil {
		return nil, err
	}
	return newJob(body.Job, func(r *run) error {
		if *cmp.Or(options.WaitForFonts, new(true)) || options.FullPage {
			value, err := r.call("the page's fonts", options.Timeout, "fonts", nil)
			if err = r.leniently(err); err != nil {
				return err
			}
			if height, known := value.(float64); known && options.FullPage {
				request["paperWidth"] = float64(r.Viewport.Width) / pixelsPerInch
				request["paperHeight"] = (height+1)/pixelsPerInch + request["marginTop"].(float64) + request["marginBottom"].(float64)
			}
		}
		r.Type = "application/pdf"
		return r.use("options", options.Timeout, func(tab agent.Tab) (err error) {
			if err = clearBackground(tab, options.OmitBackground); err == nil {
				r.Body, err = tab.Print(request)
			}
			return err
		})
	})
}

// printRequest is for Page.printToPDF.
func printRequest(o api.PDFOptions) (request params, err error) {
	request = params{
		"landscape": o.Landscape, "displayHeaderFooter": o.DisplayHeaderFooter, "headerTemplate": o.HeaderTemplate, "footerTemplate": o.FooterTemplate,
		"printBackground": o.PrintBackground, "scale": cmp.Or(o.Scale, 1), "pageRanges": o.PageRanges, "preferCSSPageSize": o.PreferCSSPageSize,
		"generateTaggedPDF": *cmp.Or(o.Tagged, new(true)) || o.Outline, "generateDocumentOutline": o.Outline,
	}
	paper, known := map[string][2]any{
		"": {cmp.Or(o.Width, "8.5in"), cmp.Or(o.Height, "11in")}, "letter": {"8.5in", "11in"}, "legal": {"8.5in", "14in"}, "tabloid": {"11in", "17in"}, "ledger": {"17in", "11in"},
		"a0": {"841mm", "1189mm"}, "a1": {"594mm", "841mm"}, "a2": {"420mm", "594mm"}, "a3": {"297mm", "420mm"}, "a4": {"210mm", "297mm"}, "a5": {"148mm", "210mm"}, "a6": {"105mm", "148mm"},
	}[strings.ToLower(o.Format)]
	if !known {
		return nil, api.Errorf(api.BadRequest, "options.format: must be Letter, Legal, Tabloid, Ledger, or A0 to A6")
	}
	set := func(name, field string, length any) {
		var failed error
		request[name], failed = inches(field, length)
		err = cmp.Or(err, failed)
	}
	set("paperWidth", "width", paper[0])
	set("paperHeight", "height", paper[1])
	sides := []string{"top", "right", "bottom", "left"}
	for _, side := range sides {
		set("margin"+strings.ToUpper(side[:1])+side[1:], "margin."+side, cmp.Or(o.Margin[side], 0))
	}
	for side := range o.Margin {
		if !slices.Contains(sides, side) {
			return nil, api.Errorf(api.BadRequest, "options.margin: takes top, right, bottom and left")
		}
	}
	return request, err
}

func inches(field string, length any) (float64, error) {
	text, perInch := strings.ToLower(strings.TrimSpace(fmt.Sprint(length))), float64(pixelsPerInch)
	for unit, count := range map[string]float64{"px": pixelsPerInch, "in": 1, "cm": 2.54, "mm": 25.4} {
		if number, has := strings.CutSuffix(text, unit); has {
			text, perInch = strings.TrimSpace(number), count
			break
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < 0 || math.IsNaN(number) || number/perInch > 1000 {
		return 0, api.Errorf(api.BadRequest, "options.%s: must be a number of pixels, or one with px, in, cm or mm, of up to 1000in", field)
	}
	return number / perInch, nil
}
