// Package openapi owns the writing of an OpenAPI 3.1 document from routes and the Go types of their bodies, so that
// the description cannot drift from the code. It knows nothing of Beacon's own routes.
package openapi

import (
	"cmp"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Document marshals as the whole description.
type Document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       Info                            `json:"info"`
	Servers    []server                        `json:"servers"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas         map[string]*Schema `json:"schemas"`
		SecuritySchemes map[string]Scheme  `json:"securitySchemes"`
	} `json:"components"`

	known map[reflect.Type]Schema
}

// Info names the API.
type Info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

// Scheme is a way to send a credential.
type Scheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme,omitempty"`
	In          string `json:"in,omitempty"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

// Endpoint is one route.
type Endpoint struct {
	Method, Pattern string // as http.ServeMux takes them
	Summary, Tag    string
	Security        []string          // the schemes of which it needs one; "" is none
	Query           []string          // the names of its query's parameters
	Parameters      map[string]Schema // for those and its path's; any other is a string
	Statuses        []int             // of success, if not just 200
	Media           []string          // the types that it can answer in, besides JSON
	// Values of its JSON types. With neither Reply nor Media, it gives any JSON.
	Body, Reply, Refusal any
}

type server struct {
	URL string `json:"url"`
}

type operation struct {
	ID         string                `json:"operationId"`
	Summary    string                `json:"summary"`
	Tags       []string              `json:"tags"`
	Security   []map[string][]string `json:"security"`
	Parameters []parameter           `json:"parameters,omitempty"`
	Body       *message              `json:"requestBody,omitempty"`
	Responses  map[string]message    `json:"responses"`
}

type parameter struct {
	Name        string `json:"name"`
	In          string `json:"in"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitzero"`
	Schema      Schema `json:"schema"`
}

// message is a request's body or a response.
type message struct {
	Description string           `json:"description,omitempty"`
	Required    bool             `json:"required,omitzero"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *Schema `json:"schema,omitzero"`
}

const jsonType = "application/json"

// New returns a document with no routes yet.
func New(info Info, url string, schemes map[string]Scheme) *Document {
	d := &Document{OpenAPI: "3.1.0", Info: info, Servers: []server{{url}}, Paths: map[string]map[string]operation{}, known: standardTypes()}
	d.Components.Schemas, d.Components.SecuritySchemes = map[string]*Schema{}, schemes
	return d
}

var (
	wildcard = regexp.MustCompile(`\{(\w+)\}`)
	word     = regexp.MustCompile(`[a-z0-9]+`)
)

// Add describes a route.
func (d *Document) Add(e Endpoint) {
	path, method := strings.NewReplacer("{$}", "", "...}", "}").Replace(e.Pattern), strings.ToLower(e.Method)
	op := operation{
		ID:      strings.Join(word.FindAllString(method+" "+path, -1), "_"),
		Summary: e.Summary, Tags: []string{e.Tag}, Responses: d.responses(e),
	}
	for _, name := range e.Security {
		needs := map[string][]string{name: nil}
		delete(needs, "")
		op.Security = append(op.Security, needs)
	}
	for _, match := range wildcard.FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, e.parameter(match[1], "path"))
	}
	for _, name := range e.Query {
		op.Parameters = append(op.Parameters, e.parameter(name, "query"))
	}
	if e.Body != nil {
		op.Body = &message{Required: true, Content: d.json(e.Body)}
	}
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]operation{}
	}
	d.Paths[path][method] = op
}

func (e Endpoint) parameter(name, in string) parameter {
	known := e.Parameters[name]
	schema := Schema{Type: cmp.Or(known.Type, "string"), Enum: known.Enum}
	return parameter{Name: name, In: in, Description: known.Description, Required: in == "path", Schema: schema}
}

func (d *Document) responses(e Endpoint) map[string]message {
	content := map[string]media{}
	if e.Reply != nil || e.Media == nil {
		content = d.json(e.Reply)
	}
	for _, mediaType := range e.Media {
		content[mediaType] = media{}
	}
	if e.Statuses == nil {
		e.Statuses = []int{http.StatusOK}
	}
	responses := map[string]message{"default": {Description: "A refusal", Content: d.json(e.Refusal)}}
	for _, status := range e.Statuses {
		response := message{Description: http.StatusText(status)}
		if status/100 == 2 {
			response.Content = content
		}
		responses[strconv.Itoa(status)] = response
	}
	return responses
}

func (d *Document) json(value any) map[string]media {
	return map[string]media{jsonType: {d.schema(reflect.TypeOf(value))}}
}
