package openapi

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Schema is the part of JSON Schema that Go's types need. The zero Schema allows any value.
type Schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Items       *Schema            `json:"items,omitzero"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *Schema            `json:"additionalProperties,omitzero"`
}

// Partial marks a struct of which any field may be absent.
type Partial interface{ AllOptional() }

func standardTypes() map[reflect.Type]Schema {
	return map[reflect.Type]Schema{
		nil:                               {},
		reflect.TypeFor[jsontext.Value](): {},
		reflect.TypeFor[protocol.Time]():  {Type: "string", Format: "date-time"},
	}
}

// Enumerate lists the values of a string type. Call it before Add.
func (d *Document) Enumerate(example any, values []string) {
	d.known[reflect.TypeOf(example)] = Schema{Type: "string", Enum: values}
}

// schema describes a type as go-json-experiment writes it, where a nil slice is empty and not null.
func (d *Document) schema(t reflect.Type) *Schema {
	if known, ok := d.known[t]; ok {
		return &known
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return d.schema(t.Elem())
	case t.Kind() == reflect.Struct:
		return d.component(t)
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return &Schema{Type: "array", Items: d.schema(t.Elem())}
	case t.Kind() == reflect.Map:
		return &Schema{Type: "object", Values: d.schema(t.Elem())}
	case t.Kind() == reflect.String:
		return &Schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return &Schema{Type: "boolean"}
	case zero.CanFloat():
		return &Schema{Type: "number"}
	case zero.CanInt(), zero.CanUint():
		return &Schema{Type: "integer", Format: "int64"}
	}
	return &Schema{}
}

// component names a struct's schema after its type, and after its package too unless that is the protocol's own.
func (d *Document) component(t reflect.Type) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	schema := object
	if name := capitalised(t.Name()); name != "" {
		if from := path.Base(t.PkgPath()); from != "protocol" && from != "api" || d.Components.Schemas[name] != nil {
			name = capitalised(from) + name
		}
		d.Components.Schemas[name], d.known[t] = object, Schema{Ref: "#/components/schemas/" + name}
		schema = d.schema(t)
	}
	d.addFields(object, t)
	if t.Implements(reflect.TypeFor[Partial]()) {
		object.Required = nil
	}
	return schema
}

func (d *Document) addFields(object *Schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			d.addFields(object, field.Type)
		}
		if name == "" || name == "-" {
			continue
		}
		schema, always := d.schema(field.Type), !strings.Contains(options, "omit")
		if field.Type.Kind() == reflect.Pointer && always {
			schema = &Schema{AnyOf: []*Schema{schema, {Type: "null"}}}
		}
		schema.Description = field.Tag.Get("about")
		object.Properties[name] = schema
		if object.Required = slices.DeleteFunc(object.Required, func(earlier string) bool { return earlier == name }); always {
			object.Required = append(object.Required, name)
		}
	}
}

func capitalised(name string) string {
	first := min(1, len(name))
	return strings.ToUpper(name[:first]) + name[first:]
}
